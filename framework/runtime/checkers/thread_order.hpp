// Telling ThreadSanitizer of the gate. It sees the copies that we make with memcpy, but not our
// atomics, and would call two threads' messages a race.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void* lock);
[[gnu::weak, gnu::visibility("default")]] void __tsan_release(void* lock);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft {

/// Written once, by `find_checker`. A library that was built with the sanitizer leaves it false, so
/// that its atomics are put to the test.
inline constinit bool races_are_sought = false;

inline void note_gate_entered() {
  if (races_are_sought) [[unlikely]] {
    __tsan_acquire(&races_are_sought);
  }
}

inline void note_leaving_gate() {
  if (races_are_sought) [[unlikely]] {
    __tsan_release(&races_are_sought);
  }
}

}  // namespace weft
