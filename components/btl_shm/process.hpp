// Another process of this machine, as the kernel's calls name it. In a job that outlives deaths its
// pid may pass to a stranger, and a wait for it may have no end, so the process is watched.
#pragma once

#include <sys/types.h>

#include <weft/descriptor.hpp>

namespace weft::shm {

class Process {
 public:
  /// The pid 0, which the kernel takes for nobody, stands for one in another PID namespace.
  Process(pid_t pid, bool watched);

  pid_t pid() const { return pid_; }
  /// Whether `has_ended` can tell.
  bool is_watched() const { return had_ended_ || static_cast<bool>(watch_); }
  /// True once none of its threads is left, so that it touches no memory any more.
  bool has_ended() const;

 private:
  pid_t pid_;
  Descriptor watch_;
  bool had_ended_ = false;
};

}  // namespace weft::shm
