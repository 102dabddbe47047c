// Keeping LeakSanitizer from blaming the program for what other libraries lose. It takes
// suppressions only from the user, so their blocks are excused as they are allocated.
#pragma once

namespace weft {

/// Excuses all that is allocated from now on by threads that were started under LibrarySignals,
/// which never run the program's code. Returns false if there is no LeakSanitizer.
bool excuse_library_threads();

/// Excuses what this thread allocates while it lives. None of the program's code may run meanwhile.
class LeakExcuse {
 public:
  LeakExcuse();
  LeakExcuse(const LeakExcuse&) = delete;
  LeakExcuse& operator=(const LeakExcuse&) = delete;
  ~LeakExcuse();
};

}  // namespace weft
