// This rank's place in a binomial tree over a team.
#pragma once

#include <algorithm>
#include <bit>

#include "team.hpp"

namespace weft::basic {

/// Members are placed round the ring from the root on, and a subtree is a run of places that starts
/// with its own root.
class BinomialTree {
 public:
  BinomialTree(const Team& team, int root)
      : team_(team),
        place_(team.after(team.me, -root)),
        reach_(place_ != 0 ? place_ & -place_
                           : static_cast<int>(std::bit_ceil(static_cast<unsigned>(team.size)))) {}

  int parent() const { return team_.after(team_.me, -reach_); }
  /// The members of this rank's subtree, itself included.
  int members() const { return std::min(reach_, team_.size - place_); }

  /// Calls `visit(child, range)`, with the child's subtree as a range of this rank's.
  template <class Visit>
  void for_children_largest_first(Visit visit) const {
    for (int distance = reach_ / 2; distance > 0; distance /= 2) {
      if (distance < members()) {
        visit(team_.after(team_.me, distance), Range{distance, std::min(2 * distance, members())});
      }
    }
  }

 private:
  const Team& team_;
  int place_;
  int reach_;
};

}  // namespace weft::basic
