// One member's place in a binomial tree.
#pragma once

#include <algorithm>
#include <bit>
#include <weft/coll/buffers.hpp>

namespace weft {

/// Members are numbered from 0, and placed round the ring from the root on. A subtree is a run of
/// places that starts with its own root.
class BinomialTree {
 public:
  BinomialTree(int size, int me, int root)
      : size_(size),
        me_(me),
        place_(after(-root)),
        reach_(place_ != 0 ? place_ & -place_
                           : static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)))) {}

  int place() const { return place_; }
  bool has_parent() const { return place_ != 0; }
  int parent() const { return after(-reach_); }
  /// The members of this one's subtree, itself included.
  int members() const { return std::min(reach_, size_ - place_); }

  /// Calls `visit(child, range)`, with the child's subtree as a range of this member's.
  template <class Visit>
  void for_subtrees_largest_first(Visit visit) const {
    for (int distance = reach_ / 2; distance > 0; distance /= 2) {
      if (distance < members()) {
        visit(after(distance), Range{distance, std::min(2 * distance, members())});
      }
    }
  }
  /// Calls `visit(child)`, in the same order.
  template <class Visit>
  void for_children(Visit visit) const {
    for_subtrees_largest_first([&](int child, Range) { visit(child); });
  }

 private:
  int after(int distance) const { return (me_ + distance + size_) % size_; }

  int size_;
  int me_;
  int place_;
  int reach_;
};

}  // namespace weft
