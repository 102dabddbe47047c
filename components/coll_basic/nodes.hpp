// Collectives in two levels: within each node, and among one leader from each.
#pragma once

#include <memory>
#include <vector>

#include "team.hpp"

namespace weft::basic {

/// How the ranks of an intracommunicator are spread over nodes.
class Nodes {
 public:
  /// Null where two levels would gain nothing: on one node, or with a node for each rank.
  static std::unique_ptr<Nodes> survey(weft_communicator* communicator);

  /// Writes the call's schedule and returns true, if it is one that works in two levels.
  bool compose(const Team& all, const weft_coll_call& call) const;

 private:
  class Levels;

  int count() const { return static_cast<int>(starts_.size()) - 1; }
  void allgather(const Team& all, const weft_buffer& mine, const Blocks& blocks) const;

  std::vector<int> node_of_;  ///< By rank. Nodes are numbered in the order of their first ranks.
  std::vector<int> ranks_;    ///< Sorted by node, then by rank.
  std::vector<int> starts_;   ///< Where each node starts in `ranks_`, and where the last ends.
  bool in_rank_order_ = false;
};

}  // namespace weft::basic
