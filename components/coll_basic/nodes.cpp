// Finds the nodes of a communicator, and builds two-level collectives from those of one team.
#include "nodes.hpp"

#include <algorithm>
#include <numeric>
#include <weft/coll/locality.hpp>

#include "algorithms.hpp"

namespace weft::basic {

/// This rank's two teams. A node's leader is its first rank, but `root` leads its own.
class Nodes::Levels {
  std::vector<int> leader_ranks_;

 public:
  Levels(const Nodes& nodes, const Team& all, int root)
      : leader_ranks_(nodes.count()), node(all), leaders(all), root_node(nodes.node_of_[root]) {
    for (int index = 0; index < nodes.count(); ++index) {
      leader_ranks_[index] = index == root_node ? root : nodes.ranks_[nodes.starts_[index]];
    }
    leaders.size = nodes.count();
    leaders.me = nodes.node_of_[all.me];
    leaders.ranks = leader_ranks_.data();

    node.size = nodes.starts_[leaders.me + 1] - nodes.starts_[leaders.me];
    node.ranks = &nodes.ranks_[nodes.starts_[leaders.me]];
    node.me = member_of_node(all.me);
    leader = member_of_node(leader_ranks_[leaders.me]);
  }

  bool leading() const { return node.me == leader; }

  Team node;
  Team leaders;  ///< Only for a rank that is `leading`.
  int root_node;
  int leader;  ///< As a member of `node`.

 private:
  int member_of_node(int rank) const {
    return static_cast<int>(std::lower_bound(node.ranks, node.ranks + node.size, rank) -
                            node.ranks);
  }
};

std::unique_ptr<Nodes> Nodes::survey(weft_communicator* communicator) {
  const int size = host->communicators->ranks(communicator);
  if (size < 3 || on_one_node(communicator)) {
    return nullptr;
  }
  NodeNumbers numbers = number_nodes(communicator);
  if (numbers.count == size) {
    return nullptr;
  }

  auto nodes = std::make_unique<Nodes>();
  nodes->node_of_ = std::move(numbers.by_rank);
  nodes->starts_.resize(numbers.count + 1);
  for (const int node : nodes->node_of_) {
    ++nodes->starts_[node + 1];
  }
  std::partial_sum(nodes->starts_.begin(), nodes->starts_.end(), nodes->starts_.begin());
  std::vector<int> next = nodes->starts_;
  nodes->ranks_.resize(size);
  for (int rank = 0; rank < size; ++rank) {
    nodes->ranks_[next[nodes->node_of_[rank]]++] = rank;
  }
  nodes->in_rank_order_ = std::is_sorted(nodes->ranks_.begin(), nodes->ranks_.end());
  return nodes;
}

void Nodes::allgather(const Team& all, const weft_buffer& mine, const Blocks& blocks) const {
  Schedule& schedule = all.schedule;
  const Levels levels(*this, all, 0);
  const int first = starts_[levels.leaders.me];
  std::vector<weft_buffer> by_node(all.size);
  std::transform(ranks_.begin(), ranks_.end(), by_node.begin(),
                 [&](int rank) { return blocks[rank]; });

  const Count total = blocks.total_size(all.size);
  if (all.tuning.allgather.large(total / all.size)) {
    // A ring that visits the nodes in turn takes each block into each node once.
    schedule.copy(mine, blocks[all.me]);
    circulate(
        {schedule, all.tuning, all.communicator, all.size, first + levels.node.me, ranks_.data()},
        by_node);
    return;
  }

  const weft_buffer packed = schedule.scratch(total);
  const auto of_ranks = cut(packed, all.size, [&](int index) { return size_of(by_node[index]); });
  const auto from = [&](int index) { return Blocks(weft_coll_side{{}, &of_ranks[index]}); };
  gather_directly(levels.node, mine, from(first), levels.leader);
  if (levels.leading()) {
    const auto of_nodes = cut(packed, count(), [&](int node) {
      return from(starts_[node]).total_size(starts_[node + 1] - starts_[node]);
    });
    basic::allgather(levels.leaders, of_nodes[levels.leaders.me], of_nodes);
  }
  broadcast(levels.node, packed, levels.leader);
  for (int index = 0; index < all.size; ++index) {
    schedule.copy(of_ranks[index], by_node[index]);
  }
}

bool Nodes::compose(const Team& all, const weft_coll_call& call) const {
  const weft_buffer& mine = call.send.buffer;
  const weft_buffer& result = call.receive.buffer;
  if (call.operation != nullptr && call.operation->commutative == 0 && !in_rank_order_) {
    return false;
  }
  switch (call.kind) {
    case WEFT_COLL_BARRIER: {
      const Levels levels(*this, all, 0);
      fan_in(levels.node);
      if (levels.leading()) {
        barrier(levels.leaders);
      }
      broadcast(levels.node, nothing(), levels.leader);
      return true;
    }
    case WEFT_COLL_BROADCAST: {
      const Levels levels(*this, all, call.root);
      if (levels.leading()) {
        broadcast(levels.leaders, result, levels.root_node);
      }
      broadcast(levels.node, result, levels.leader);
      return true;
    }
    case WEFT_COLL_REDUCE: {
      const Levels levels(*this, all, call.root);
      const bool relays = levels.leading() && all.me != call.root;
      const weft_buffer of_node = relays ? all.schedule.scratch_like(mine) : result;
      reduce(levels.node, mine, of_node, levels.leader);
      if (levels.leading()) {
        reduce(levels.leaders, of_node, result, levels.root_node);
      }
      return true;
    }
    case WEFT_COLL_ALLREDUCE: {
      const Levels levels(*this, all, 0);
      reduce(levels.node, mine, result, levels.leader);
      if (levels.leading()) {
        allreduce(levels.leaders, result, result);
      }
      broadcast(levels.node, result, levels.leader);
      return true;
    }
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      allgather(all, mine, call.receive);
      return true;
    default:
      return false;
  }
}

}  // namespace weft::basic
