// A binomial tree over the members that are left. A member's parent is its nearest ancestor that is
// not gone. If there is none, it is the first member that is left, and that one is the root.
//
// Members learn of a death at different times, and then see different trees. But nobody takes a
// living member to be gone, so in the end they all see the same.
#pragma once

#include <functional>
#include <optional>
#include <vector>

namespace weft {

class LivingTree {
 public:
  /// `is_gone` is asked only about members near this one, and others that are gone.
  LivingTree(int size, int me, std::function<bool(int)> is_gone);

  std::optional<int> parent() const { return parent_; }
  /// Those with the largest subtrees come first.
  const std::vector<int>& children() const { return children_; }
  /// Whether the two would be parent and child, or child and parent, if nobody were gone.
  bool is_born_neighbour(int other) const {
    return (me_ != 0 && other == born_parent(me_)) || (other != 0 && me_ == born_parent(other));
  }

 private:
  static int born_parent(int member) { return member & (member - 1); }

  std::optional<int> find_parent() const;
  void adopt_children_of(int member);

  int size_;
  int me_;
  std::function<bool(int)> is_gone_;
  std::optional<int> parent_;
  std::vector<int> children_;
};

}  // namespace weft
