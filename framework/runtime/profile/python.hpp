// The line of Python from which mpi4py was called. It needs only Python's stable interface, which
// it finds in the process, so one build serves every version from 3.9 on.
#pragma once

#include <optional>
#include <string_view>

namespace weft {

struct PythonLine {
  /// Stands for the function. It is never freed once `names_of` has been asked about it.
  const void* code;
  int line;
};

struct PythonNames {
  std::string_view file;
  std::string_view function;
};

/// Holds the interpreter's lock, for which it may wait. Another thread may be waiting for the gate
/// with that lock in hand, so this is made before the gate is taken.
class PythonLock {
 public:
  PythonLock();
  PythonLock(const PythonLock&) = delete;
  ~PythonLock();

  /// Nothing if the interpreter has ended, or this thread runs no Python.
  std::optional<PythonLine> current_line() const;
  /// They last as long as the interpreter.
  static PythonNames names_of(const PythonLine& line);

 private:
  std::optional<int> state_;
};

}  // namespace weft
