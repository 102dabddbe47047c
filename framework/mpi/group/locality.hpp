// Where the ranks of a group run.
#pragma once

#include <vector>

namespace weft {

class Group;

/// Nodes are numbered from 0 in the order of their first ranks, and a node's ranks keep their
/// order.
class Locality {
 public:
  struct Position {
    int node;
    int on_node;
  };

  explicit Locality(const Group& group);

  int nodes() const { return static_cast<int>(ranks_.size()); }
  int ranks_on(int node) const { return static_cast<int>(ranks_[node].size()); }
  Position position_of(int rank) const { return positions_[rank]; }
  int rank_at(Position position) const { return ranks_[position.node][position.on_node]; }
  bool consecutive() const { return consecutive_; }

 private:
  std::vector<Position> positions_;
  std::vector<std::vector<int>> ranks_;
  bool consecutive_ = true;
};

}  // namespace weft
