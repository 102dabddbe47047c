// Linux takes the time-stamp counter off its list of clock sources if it drifts, or differs among
// CPUs.
#include "system/ticks.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

namespace weft {

Ticker Ticker::best() {
  std::ifstream sources("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  const std::istream_iterator<std::string> end;
  return {.counts_cycles = std::find({sources}, end, "tsc") != end};
}

Ticker::Reading Ticker::beside_monotonic_time() const {
  Reading best{};
  Ticks narrowest = INT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const Ticks before = now();
    const Nanoseconds time = monotonic_time();
    if (const Ticks width = now() - before; width < narrowest) {
      narrowest = width;
      best = {before + width / 2, time};
    }
  }
  return best;
}

}  // namespace weft
