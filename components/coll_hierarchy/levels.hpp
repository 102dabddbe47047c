// One communicator as this component sees it, and the component's settings.
#pragma once

#include <algorithm>
#include <weft/coll/placement.hpp>

namespace weft::hierarchy {

struct Tuning {
  Count segment_size;
  Count gather_limit;
  Count allgather_limit;
  Count alltoall_limit;
  Count few_ranks;
};

/// Set once, by `open`.
inline constinit Tuning tuning{};
inline constinit int first_tag = 0;

/// It holds nothing for each rank or node.
class Levels : public Placement {
 public:
  Levels(const weft_communicator* whole, weft_communicator* own_node, weft_communicator* of_leaders)
      : Placement(whole), node(own_node), leaders(of_leaders) {}

  /// The ranks of the largest node. That takes a look at each, so it is put off until needed.
  int width() const {
    if (width_ == 0) {
      for (int each = 0; each < nodes; ++each) {
        width_ = std::max(width_, ranks_on(each));
      }
    }
    return width_;
  }

  weft_communicator* node;
  /// Null unless this rank leads its node.
  weft_communicator* leaders;

 private:
  mutable int width_ = 0;
};

}  // namespace weft::hierarchy
