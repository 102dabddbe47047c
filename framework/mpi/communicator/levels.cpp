// Making the two levels of a communicator.
#include "mpi/communicator/levels.hpp"

#include <weft/coll/locality.hpp>

#include "mpi/communicator/identifier.hpp"

namespace weft {

const Levels& Levels::of(Communicator& parent) {
  if (parent.levels) {
    return static_cast<const Levels&>(*parent.levels);
  }
  if (parent.is_inter()) {
    fail(WEFT_DECLINED, "it is an intercommunicator");
  }
  const NodeNumbers nodes = number_nodes(&parent);
  if (nodes.count == 1 || nodes.count == parent.size()) {
    fail(WEFT_DECLINED, "{}",
         nodes.count == 1 ? "its ranks are on one node" : "no two of its ranks share a node");
  }

  auto levels = std::make_unique<Levels>();
  const int own_node = nodes.by_rank[parent.rank()];
  std::vector<int> ranks_seen(nodes.count);
  std::vector<int> neighbours;
  std::vector<int> leaders;
  levels->positions_.reserve(parent.size());
  for (int rank = 0; rank < parent.size(); ++rank) {
    const int node = nodes.by_rank[rank];
    levels->positions_.push_back({node, ranks_seen[node]++});
    if (node == own_node) {
      neighbours.push_back(rank);
    }
    if (ranks_seen[node] == 1) {
      leaders.push_back(rank);
    }
  }

  // The ids take no turn among the parent's children, so ranks may come here at different times.
  levels->node_ = make_ref<Communicator>(derive_id(derive_id(parent.context(), "node"), own_node),
                                         parent.group().subset(neighbours));
  if (neighbours.front() == parent.rank()) {
    levels->leaders_ = make_ref<Communicator>(derive_id(parent.context(), "leaders"),
                                              parent.group().subset(leaders));
  }
  parent.levels = std::move(levels);
  return static_cast<const Levels&>(*parent.levels);
}

}  // namespace weft
