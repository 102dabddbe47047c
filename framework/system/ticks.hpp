// The cheapest clock that all of a machine's processes share.
#pragma once

#include <cstdint>

#include "system/waiting.hpp"

namespace weft {

using Ticks = std::int64_t;

/// Its rate is found by reading `monotonic_time` beside it, twice.
struct Ticker {
  /// The processor's counter if the kernel trusts it, and otherwise nanoseconds.
  static Ticker best();

  Ticks now() const {
#ifdef __x86_64__
    if (counts_cycles) {
      return static_cast<Ticks>(__builtin_ia32_rdtsc());
    }
#endif
    return monotonic_time();
  }

  struct Reading {
    Ticks ticks;
    Nanoseconds time;
  };
  /// Both clocks at one moment, even if the thread is interrupted.
  Reading beside_monotonic_time() const;

  bool counts_cycles = false;
};

}  // namespace weft
