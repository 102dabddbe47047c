// Writes the parts of a split call into one schedule, which a request can run.
#include "nodes.hpp"

#include <weft/coll/two_levels.hpp>

#include "algorithms.hpp"
#include "compose.hpp"

namespace weft::basic {
namespace {

class ScheduledParts final : public Parts {
 public:
  ScheduledParts(const Team& all, const Placement& placement) : node_(all), leaders_(all) {
    node_.members = Team::Members::node;
    node_.node = placement.here.node;
    node_.size = placement.ranks_here;
    node_.me = placement.here.on_node;
    leaders_.members = Team::Members::leaders;
    leaders_.size = placement.nodes;
    leaders_.me = placement.here.node;
  }

  void on_node(const weft_coll_call& call) override { compose_within(node_, call); }
  void among_leaders(const weft_coll_call& call) override { compose_within(leaders_, call); }
  void pass(int from, int to, const weft_buffer& data) override {
    node_.me == from ? node_.send(to, data) : node_.receive(from, data);
    node_.schedule.wait();
  }
  void copy(const weft_buffer& from, const weft_buffer& to) override {
    node_.schedule.copy(from, to);
  }
  Scratch& scratch() override { return node_.schedule.scratch; }

 private:
  Team node_;
  Team leaders_;
};

template <class Stages>
bool split(const Team& all, const Placement& placement, const weft_coll_call& call) {
  ScheduledParts parts(all, placement);
  two_levels::take_stages(placement, Stages(placement, call, parts));
  return true;
}

/// A ring that visits the nodes in turn takes each block into each node once.
void allgather_round_nodes(const Team& all, const Placement& placement, const weft_buffer& mine,
                           const Blocks& blocks) {
  std::vector<int> order;
  order.reserve(all.size);
  placement.for_ranks_by_node([&](int rank) { order.push_back(rank); });
  Team ring = all;
  ring.members = Team::Members::listed;
  ring.ranks = order.data();
  ring.me = static_cast<int>(std::ranges::find(order, all.me) - order.begin());
  all.schedule.copy(mine, blocks[all.me]);
  circulate(ring, [&](int member) { return blocks[order[member]]; });
}

}  // namespace

bool compose_by_node(const Team& all, const Placement& placement, const weft_coll_call& call) {
  if (call.operation != nullptr && !placement.reduces_by_node(*call.operation)) {
    return false;
  }
  switch (call.kind) {
    case WEFT_COLL_BARRIER:
      return split<two_levels::Barrier>(all, placement, call);
    case WEFT_COLL_BROADCAST:
      return split<two_levels::Broadcast>(all, placement, call);
    case WEFT_COLL_REDUCE:
      return split<two_levels::Reduce>(all, placement, call);
    case WEFT_COLL_ALLREDUCE:
      return split<two_levels::Allreduce>(all, placement, call);
    case WEFT_COLL_REDUCE_SCATTER:
      return split<two_levels::ReduceScatter>(all, placement, call);
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      if (!all.tuning.allgather.large(Blocks(call.receive).size_in({0, all.size}) / all.size)) {
        return split<two_levels::Allgather>(all, placement, call);
      }
      allgather_round_nodes(all, placement, call.send.buffer, call.receive);
      return true;
    default:
      return false;
  }
}

}  // namespace weft::basic
