// A named place in a program, as profiles and stacks show it.
#pragma once

#include <cstdint>
#include <string>

namespace weft::mpirun {

/// A place in the program from which it makes a call. Any text may be empty, and may hold any
/// bytes.
struct CallSite {
  std::string function;
  /// Known only with debugging information, or in Python. The line is then above 0.
  std::string file;
  int line = 0;
  /// The program or library, and the call's address in that file.
  std::string module;
  std::uint64_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it objects to the comparisons that the compiler writes.
  auto operator<=>(const CallSite&) const = default;
};

}  // namespace weft::mpirun
