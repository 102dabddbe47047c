// Starting a collector's process so that the program does not notice: it gets no SIGCHLD, and has
// no child to wait for.
#pragma once

#include <sys/types.h>

#include <string>

#include "runtime/collector/protocol.hpp"

namespace weft::collector {

struct Process {
  /// 0 if none was started, and `error` is then an errno.
  pid_t pid = 0;
  int error = 0;
  /// Where it cannot be helped. Such a process forks the collector and exits.
  bool is_child = false;
};

/// Whether a collector would stay the child of this process, however it is started.
bool adopts_orphans();

/// It gets `socket` as `starter_descriptor`.
Process start_process(std::string path, int socket, const Charge& charge);
/// Once the collector has answered, or has been given up.
void reap(const Process& process, bool has_answered);

}  // namespace weft::collector
