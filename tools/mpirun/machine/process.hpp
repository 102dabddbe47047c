// Finding a program, and starting it as a process.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "command/command.hpp"
#include "placement/cpus.hpp"

namespace weft::mpirun {

using Environment = std::map<std::string, std::string>;

/// Ours, beyond the standard three.
std::vector<int> open_descriptors();

/// From a null-terminated array of "NAME=VALUE".
Environment read_environment(const char* const* variables);

/// Makes it the whole environment of this process.
void adopt_environment(const Environment& environment);

/// The absolute path of a program, looked for in its own search path, PATH and its directory.
std::string find_program(const Program& program, const Environment& environment);

struct ProcessPlan {
  const std::string& path;
  const Program& program;
  const Environment& environment;
  std::array<int, 3> standard_streams;
  const Cpus& cpus;  ///< Empty to keep ours.
};

/// Gives processes what mpirun itself was given. Make it before any file is opened.
class ProcessStarter {
 public:
  /// Raises our own limit on descriptors as far as it goes.
  ProcessStarter();

  rlim_t descriptor_limit() const { return inherited_limit_.rlim_max; }

  /// The process leads a new process group, and is killed if the calling thread ends.
  pid_t start(const ProcessPlan& plan) const;

 private:
  rlimit inherited_limit_{};
  std::vector<int> inherited_descriptors_;
};

}  // namespace weft::mpirun
