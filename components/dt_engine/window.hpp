// A window: as many repeats of a pattern as one vector register holds, both where they lie and
// packed. One load, one permutation and one store move it; masks keep both off the gaps.
#pragma once

#include "kernels.hpp"

namespace weft::dt {

struct Window {
  static constexpr Count size_limit = 64;

  /// How many places it covers; 0 if the pattern does not fit, or a permutation would not pay.
  Count repeats = 0;
  /// From a place to the window's start.
  Count displacement;
  /// The largest of 4, 2 and 1 that divides every size and displacement.
  Count unit;
  /// A bit for each unit that is loaded, and for each that is stored.
  std::uint64_t load_mask;
  std::uint64_t store_mask;
  /// For each unit that is stored, the one that was loaded.
  std::uint8_t sources[size_limit];
};

/// `width` is the bytes in a register, which permutes units of `smallest_unit` bytes or more.
Window fit_window(const Pattern& pattern, const Places& places, Direction way, Count width,
                  Count smallest_unit);

/// Calls `move(to, from)` for each whole window, and answers how many places that covers.
template <Direction Way, class Move>
[[gnu::always_inline]] inline Count move_windows(const Window& window, const Pattern& pattern,
                                                 const Places& places, Address packed, Move move) {
  const Count repeats = window.repeats;
  const Count place_step = repeats * places.stride;
  const Count packed_step = repeats * pattern.size;
  const Count last = places.count - repeats;
  Address place = places.base + window.displacement;
  Count done = 0;
#pragma GCC unroll 4
  for (; done <= last; done += repeats) {
    move(reinterpret_cast<void*>(Way == packing ? packed : place),
         reinterpret_cast<const void*>(Way == packing ? place : packed));
    place += place_step;
    packed += packed_step;
  }
  return done;
}

}  // namespace weft::dt
