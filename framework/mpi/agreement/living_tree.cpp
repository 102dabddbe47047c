// Finding a member's parent and children.
#include "mpi/agreement/living_tree.hpp"

#include <bit>

namespace weft {

LivingTree::LivingTree(int size, int me, std::function<bool(int)> is_gone)
    : size_(size), me_(me), is_gone_(std::move(is_gone)), parent_(find_parent()) {
  adopt_children_of(parent_ ? me_ : 0);
}

std::optional<int> LivingTree::find_parent() const {
  for (int ancestor = me_; ancestor != 0;) {
    ancestor = born_parent(ancestor);
    if (!is_gone_(ancestor)) {
      return ancestor;
    }
  }
  for (int first = 1; first < me_; ++first) {
    if (!is_gone_(first)) {
      return first;
    }
  }
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree.
void LivingTree::adopt_children_of(int member) {
  const unsigned reach = member != 0 ? member & -member : std::bit_ceil<unsigned>(size_);
  for (auto distance = static_cast<int>(reach / 2); distance > 0; distance /= 2) {
    if (distance >= size_ - member) {
      continue;
    }
    const int child = member + distance;
    if (child == me_ || is_gone_(child)) {
      adopt_children_of(child);
    } else {
      children_.push_back(child);
    }
  }
}

}  // namespace weft
