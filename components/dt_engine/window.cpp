// Fitting a pattern into a vector register.
#include "window.hpp"

#include <algorithm>
#include <bit>

namespace weft::dt {

Window fit_window(const Pattern& pattern, const Places& places, Direction way, Count width,
                  Count smallest_unit) {
  // Fewer plain copies than these are as fast as one window, and as working the window out.
  constexpr Count least_copies_in_window = 4;
  constexpr Count least_copies_in_all = 256;

  Window window{};
  const std::span<const Pattern::Run> runs(pattern.runs, pattern.run_count);
  Count lowest = runs[0].displacement;
  Count highest = lowest;
  Count copies = 0;
  Count alignments = 4;
  for (const Pattern::Run& run : runs) {
    lowest = std::min(lowest, run.displacement);
    highest = std::max(highest, run.displacement + run.size);
    copies += std::has_single_bit(static_cast<std::uint64_t>(run.size)) ? 1 : 2;
    alignments |= run.size | run.displacement;
  }
  if (places.stride <= 0 || highest - lowest > width || pattern.size > width ||
      places.count < least_copies_in_all / copies) {
    return window;
  }
  const Count repeats =
      std::min((width - (highest - lowest)) / places.stride + 1, width / pattern.size);
  const int shift = std::countr_zero(
      static_cast<std::uint64_t>(repeats > 1 ? alignments | places.stride : alignments));
  if (repeats * copies < least_copies_in_window || 1 << shift < smallest_unit) {
    return window;
  }

  window.repeats = repeats;
  window.displacement = lowest;
  window.unit = 1 << shift;
  Count packed = 0;
  for (Count repeat = 0; repeat < repeats; ++repeat) {
    for (const Pattern::Run& run : runs) {
      const Count first = (repeat * places.stride + run.displacement - lowest) >> shift;
      for (Count placed = first; placed < first + (run.size >> shift); ++placed, ++packed) {
        const Count from = way == packing ? placed : packed;
        const Count to = way == packing ? packed : placed;
        window.sources[to] = static_cast<std::uint8_t>(from);
        window.load_mask |= std::uint64_t{1} << from;
        window.store_mask |= std::uint64_t{1} << to;
      }
    }
  }
  return window;
}

}  // namespace weft::dt
