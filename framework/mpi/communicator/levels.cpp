// Making the two levels of a communicator.
#include "mpi/communicator/levels.hpp"

#include <vector>
#include <weft/error.hpp>

#include "mpi/communicator/identifier.hpp"
#include "mpi/group/locality.hpp"

namespace weft {

const Levels& Levels::of(Communicator& parent) {
  if (parent.levels) {
    return static_cast<const Levels&>(*parent.levels);
  }
  if (parent.is_inter()) {
    fail(WEFT_DECLINED, "it is an intercommunicator");
  }
  const Locality& locality = parent.group().locality();
  if (locality.nodes() == 1 || locality.nodes() == parent.size()) {
    fail(WEFT_DECLINED, "{}",
         locality.nodes() == 1 ? "its ranks are on one node" : "no two of its ranks share a node");
  }

  auto levels = std::make_unique<Levels>();
  const int own_node = locality.position_of(parent.rank()).node;
  std::vector<int> neighbours(locality.ranks_on(own_node));
  for (int on_node = 0; on_node < std::ssize(neighbours); ++on_node) {
    neighbours[on_node] = locality.rank_at({own_node, on_node});
  }
  std::vector<int> leaders(locality.nodes());
  for (int node = 0; node < locality.nodes(); ++node) {
    leaders[node] = locality.rank_at({node, 0});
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
