// What /proc says of a process or a thread.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace weft::mpirun {

struct ProcessFacts {
  std::string name;
  /// The letter that ps shows.
  char state = '?';
  /// For a thread, its process.
  pid_t process = 0;
  pid_t parent = 0;
  pid_t tracer = 0;
  /// The effective one.
  uid_t user = 0;

  bool has_ended() const { return state == 'Z' || state == 'X'; }
  bool is_stopped() const { return state == 'T' || state == 't'; }
};

/// Nothing if it is gone, or hidden.
std::optional<ProcessFacts> facts_of(pid_t pid);

/// A file of /proc/PID. Empty if it cannot be read.
std::string proc_file(pid_t pid, std::string_view name);

bool has_loaded_weft(pid_t pid);

/// In order.
std::vector<pid_t> threads_of(pid_t pid);
/// The nearest come first.
std::vector<pid_t> descendants_of(pid_t pid);

}  // namespace weft::mpirun
