// The signals that mpirun acts on, as a descriptor.
#pragma once

#include <optional>
#include <string>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

class Signals {
 public:
  /// Blocks them, so make it before any thread.
  Signals();

  int descriptor() const { return descriptor_.get(); }
  std::optional<int> next();

 private:
  Descriptor descriptor_;
};

/// "SIGTERM".
std::string signal_name(int number);
/// "was killed by SIGSEGV (Segmentation fault)", for a status from waitpid.
std::string describe_death(int wait_status);

}  // namespace weft::mpirun
