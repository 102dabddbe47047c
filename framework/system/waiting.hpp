// The kernel's and the processor's means of waiting.
#pragma once

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <ctime>

namespace weft {

using Nanoseconds = std::int64_t;
inline constexpr Nanoseconds microsecond = 1000;
inline constexpr Nanoseconds millisecond = 1000 * microsecond;
inline constexpr Nanoseconds one_second = 1000 * millisecond;
inline constexpr Nanoseconds forever = INT64_MAX;

inline Nanoseconds monotonic_time() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * one_second + time.tv_nsec;
}

/// Sleeps while the 32 bits at `word` equal `value`. It may return early.
inline void futex_wait(void* word, std::uint32_t value, Nanoseconds limit = forever) {
  const timespec time{limit / one_second, limit % one_second};
  syscall(SYS_futex, word, FUTEX_WAIT, value, limit == forever ? nullptr : &time);
}

inline void futex_wake_all(void* word) {
  syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/// Whether the kernel carried out the command.
inline bool membarrier(membarrier_cmd command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace weft
