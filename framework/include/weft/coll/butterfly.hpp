// The order in which a reduction combines the ranks' data.
#pragma once

#include <bit>

namespace weft {

/// The brackets of every reduction. The first members combine in pairs, until a power of two of
/// values is left. Those sit at the butterfly's corners, where neighbours combine, then
/// neighbouring pairs, and so on. This keeps rank order; and as floating-point sums depend on the
/// brackets, one set for every algorithm, of every component, gives one result.
struct Butterfly {
  int corners;
  int pairs;
  /// A member that must have a corner. In other pairs the first member takes it.
  int keeper;

  explicit Butterfly(int members, int kept = 0)
      : corners(static_cast<int>(std::bit_floor(static_cast<unsigned>(members)))),
        pairs(members - corners),
        keeper(kept) {}

  bool paired(int member) const { return member < 2 * pairs; }
  int corner_of(int member) const { return paired(member) ? member / 2 : member - pairs; }
  int member_at(int corner) const {
    if (corner == corner_of(keeper)) {
      return keeper;
    }
    return corner < pairs ? 2 * corner : corner + pairs;
  }
};

}  // namespace weft
