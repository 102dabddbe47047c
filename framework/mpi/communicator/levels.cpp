// Making the two levels of a communicator.
#include "mpi/communicator/levels.hpp"

#include "mpi/group/identifier.hpp"
#include "runtime/launcher/locality.hpp"

namespace weft {

Levels::~Levels() {
  for (const Ref<Communicator>& level : {node_, leaders_}) {
    if (level) {
      level->health.lose_guardian();
    }
  }
}

const char* Levels::objection_to(const Communicator& parent) {
  if (parent.is_inter()) {
    return "it is an intercommunicator";
  }
  const int nodes = parent.group().locality().nodes();
  return nodes == 1               ? "its ranks are on one node"
         : nodes == parent.size() ? "no two of its ranks share a node"
                                  : nullptr;
}

const Levels& Levels::of(Communicator& parent) {
  if (parent.levels) {
    return static_cast<const Levels&>(*parent.levels);
  }
  const Locality& locality = parent.group().locality();
  auto levels = std::make_unique<Levels>();
  const auto [own_node, on_node] = locality.position_of(parent.rank());

  // The ids take no turn among the parent's children, so ranks may come here at different times.
  levels->node_ = make_ref<Communicator>(derive_id(derive_id(parent.context(), "node"), own_node),
                                         parent.group().subset(locality.ranks_of(own_node)));
  levels->node_->health.share_fate_of(&parent.health);
  if (on_node == 0) {
    levels->leaders_ = make_ref<Communicator>(derive_id(parent.context(), "leaders"),
                                              parent.group().subset(locality.leaders()));
    levels->leaders_->health.share_fate_of(&parent.health);
  }
  parent.levels = std::move(levels);
  return static_cast<const Levels&>(*parent.levels);
}

}  // namespace weft
