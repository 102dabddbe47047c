// Which ranks, of a job or of a group, run on which node.
#pragma once

#include "support/ranges.hpp"

namespace weft {

/// Ranks in equal blocks take a few bytes in all, and ranks dealt in turn a few for each node.
class Locality {
 public:
  struct Position {
    int node;
    int on_node;
  };

  /// Nodes are numbered from 0 as they are added. `ranks` rise, and there is at least one.
  void add_node(const Ranges& ranks) {
    starts_.add(ranks_.size());
    ranks.for_each([&](StridedRange range) { ranks_.add(range); });
  }

  int nodes() const { return starts_.size(); }
  int ranks_on(int node) const { return start_of(node + 1) - start_of(node); }
  /// Whether each node's ranks follow those of the node before.
  bool consecutive() const { return ranks_.rising(); }

  Position position_of(int rank) const {
    const int index = ranks_.find(rank).value_or(0);
    const int node = starts_.count_below(index + 1) - 1;
    return {node, index - start_of(node)};
  }
  int rank_at(Position position) const {
    return static_cast<int>(ranks_[start_of(position.node) + position.on_node]);
  }
  Ranges ranks_of(int node) const {
    Ranges found;
    ranks_.for_each({start_of(node), ranks_on(node)},
                    [&](StridedRange range) { found.add(range); });
    return found;
  }
  /// The first rank of each node.
  Ranges leaders() const {
    Ranges found;
    starts_.for_each([&](StridedRange starts) {
      ranks_.for_each(starts, [&](StridedRange range) { found.add(range); });
    });
    return found;
  }

 private:
  int start_of(int node) const {
    return node < nodes() ? static_cast<int>(starts_[node]) : ranks_.size();
  }

  /// Those of node 0, then those of node 1, and so on.
  Ranges ranks_;
  /// Where each node begins in `ranks_`.
  Ranges starts_;
};

}  // namespace weft
