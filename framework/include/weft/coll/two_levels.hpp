// The collectives that split into a node's part and the leaders' part in every form. Components
// that reduce across nodes share these, so that all have the same brackets.
//
// A split call has three stages: `up` to each node's leader, `across` the leaders, and `down`
// again. Only leaders call `across`, which ends with its one call among them. All memory is taken
// before the first stage, and the stages of different calls may interleave.
#pragma once

#include <cstddef>
#include <vector>
#include <weft/coll/blocks.hpp>
#include <weft/coll/placement.hpp>

namespace weft::two_levels {

class Split {
 public:
  Split(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : placement_(placement),
        parts_(parts),
        send_(call.send),
        receive_(call.receive),
        operation_(call.operation) {}

 protected:
  static weft_coll_call broadcast_of(const weft_buffer& data, int root) {
    return {.kind = WEFT_COLL_BROADCAST, .root = root, .send = {data}, .receive = {data}};
  }

  /// `result` is empty on a rank that gets none.
  weft_coll_call reduction(weft_coll_kind kind, const weft_buffer& mine, const weft_buffer& result,
                           int root = 0) const {
    return {.kind = kind,
            .root = root,
            .in_place = result.type != nullptr && result.base == mine.base ? 1 : 0,
            .send = {mine},
            .receive = {result},
            .operation = operation_};
  }

  /// Whether this rank collects the values of others on its node.
  bool collects() const { return placement_.leading() && placement_.ranks_here > 1; }

  /// A rank that does not collect passes `mine` twice.
  void reduce_on_node(const weft_buffer& mine, const weft_buffer& of_node) const {
    if (placement_.ranks_here > 1) {
      parts_.on_node(reduction(WEFT_COLL_REDUCE, mine, collects() ? of_node : weft_buffer{}));
    }
  }
  void broadcast_on_node(const weft_buffer& data, int root = 0) const {
    if (placement_.ranks_here > 1) {
      parts_.on_node(broadcast_of(data, root));
    }
  }

  const Placement& placement_;
  Parts& parts_;
  weft_coll_side send_;
  weft_coll_side receive_;
  const weft_operation* operation_;
};

class Barrier : Split {
 public:
  Barrier(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : Split(placement, call, parts), token_(parts.scratch().bytes(1)) {
    *static_cast<std::byte*>(token_.base) = {};
  }

  void up() const { parts_.on_node({.kind = WEFT_COLL_BARRIER}); }
  void across() const { parts_.among_leaders({.kind = WEFT_COLL_BARRIER}); }
  void down() const { broadcast_on_node(token_); }

 private:
  /// A broadcast of nothing need not wait for its root.
  weft_buffer token_;
};

class Broadcast : Split {
 public:
  Broadcast(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : Split(placement, call, parts), root_(position_of(placement.communicator, call.root)) {}

  void up() const {
    if (comes_to_leader()) {
      broadcast_on_node(send_.buffer, root_.on_node);
    }
  }
  void across() const { parts_.among_leaders(broadcast_of(send_.buffer, root_.node)); }
  void down() const {
    if (!comes_to_leader()) {
      broadcast_on_node(send_.buffer);
    }
  }

 private:
  bool comes_to_leader() const { return root_.node == placement_.here.node && root_.on_node != 0; }

  NodePosition root_;
};

class Reduce : Split {
 public:
  Reduce(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : Split(placement, call, parts),
        root_(position_of(placement.communicator, call.root)),
        at_root_(placement.rank == call.root),
        of_node_(!collects() ? send_.buffer
                 : at_root_  ? receive_.buffer
                             : parts.scratch().like(send_.buffer)) {}

  void up() const { reduce_on_node(send_.buffer, of_node_); }
  void across() const {
    const weft_buffer result = at_root_ ? receive_.buffer : near_root() ? of_node_ : weft_buffer{};
    parts_.among_leaders(reduction(WEFT_COLL_REDUCE, of_node_, result, root_.node));
  }
  void down() const {
    if (near_root() && root_.on_node != 0 && (at_root_ || placement_.leading())) {
      parts_.pass(0, root_.on_node, at_root_ ? receive_.buffer : of_node_);
    }
  }

 private:
  bool near_root() const { return root_.node == placement_.here.node; }

  NodePosition root_;
  bool at_root_;
  weft_buffer of_node_;
};

class Allreduce : Split {
 public:
  using Split::Split;

  void up() const { reduce_on_node(send_.buffer, of_node()); }
  void across() const {
    parts_.among_leaders(reduction(WEFT_COLL_ALLREDUCE, of_node(), receive_.buffer));
  }
  void down() const { broadcast_on_node(receive_.buffer); }

 private:
  const weft_buffer& of_node() const { return collects() ? receive_.buffer : send_.buffer; }
};

/// The blocks of the input need not be adjacent. They are reduced in the order of their nodes, and
/// each rank takes its own out of its node's share.
class ReduceScatter : Split {
 public:
  ReduceScatter(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : Split(placement, call, parts),
        blocks_(send_),
        in_order_(placement.consecutive && blocks_.adjacent(placement.ranks)),
        mine_(blocks_.joined({0, placement.ranks})) {
    Scratch& scratch = parts.scratch();
    if (!in_order_) {
      mine_ = scratch.like(mine_);
    }
    of_node_ = collects() && in_order_ ? scratch.like(mine_) : mine_;
    share_ = scratch.like({nullptr, items_on(placement.here.node), mine_.type});
    if (placement.leading()) {
      shares_ = cut(of_node_, placement.nodes, [this](int node) { return items_on(node); });
    }
  }

  void up() const {
    if (!in_order_) {
      Range room;
      placement_.for_ranks_by_node([&](int rank) {
        room = {room.end, room.end + blocks_[rank].count};
        parts_.copy(blocks_[rank], slice(mine_, room));
      });
    }
    reduce_on_node(mine_, of_node_);
  }
  void across() const {
    parts_.among_leaders({.kind = WEFT_COLL_REDUCE_SCATTER,
                          .send = {{}, shares_.data()},
                          .receive = {share_},
                          .operation = operation_});
  }
  void down() const {
    broadcast_on_node(share_);
    Count first = 0;
    for (int before = 0; before < placement_.here.on_node; ++before) {
      first += blocks_[placement_.rank_at(placement_.here.node, before)].count;
    }
    parts_.copy(slice(share_, {first, first + receive_.buffer.count}), receive_.buffer);
  }

 private:
  Count items_on(int node) const {
    Count items = 0;
    placement_.for_runs_on(node, [&](int, Range ranks) { items += blocks_.joined(ranks).count; });
    return items;
  }

  Blocks blocks_;
  bool in_order_;
  weft_buffer mine_;
  weft_buffer of_node_{};
  weft_buffer share_{};
  std::vector<weft_buffer> shares_;
};

/// The blocks travel in the order of their nodes: in the result itself if that has them so, and
/// otherwise in a packed copy. Each rank chooses for itself.
class Allgather : Split {
 public:
  Allgather(const Placement& placement, const weft_coll_call& call, Parts& parts)
      : Split(placement, call, parts),
        blocks_(receive_),
        equal_(call.kind == WEFT_COLL_ALLGATHER),
        in_place_(call.in_place != 0),
        in_order_(placement.consecutive && blocks_.adjacent(placement.ranks)),
        all_(in_order_ ? blocks_.joined({0, placement.ranks})
                       : parts.scratch().bytes(blocks_.size_in({0, placement.ranks}))) {
    if (!placement.leading()) {
      return;
    }
    of_nodes_ = cut(all_, placement.nodes, [&](int node) {
      Count items = 0;
      placement.for_runs_on(node, [&](int, Range ranks) { items += items_of(ranks); });
      return items;
    });
    on_node_ = cut(of_nodes_[placement.here.node], equal_ ? 1 : placement.ranks_here, [&](int at) {
      const int rank = placement.rank_at(placement.here.node, at);
      return items_of({rank, rank + 1});
    });
  }

  void up() const {
    weft_coll_call call{.kind = equal_ ? WEFT_COLL_GATHER : WEFT_COLL_GATHERV, .send = send_};
    if (placement_.leading()) {
      call.receive = {on_node_[0], equal_ ? nullptr : on_node_.data()};
      call.in_place = in_place_ && in_order_ ? 1 : 0;
    }
    parts_.on_node(call);
  }
  void across() const {
    parts_.among_leaders({.kind = WEFT_COLL_ALLGATHERV,
                          .in_place = 1,
                          .send = {of_nodes_[placement_.here.node]},
                          .receive = {{}, of_nodes_.data()}});
  }
  void down() const {
    broadcast_on_node(all_);
    if (!in_order_) {
      Range packed;
      placement_.for_ranks_by_node([&](int rank) {
        packed = {packed.end, packed.end + size_of(blocks_[rank])};
        parts_.copy(slice(all_, packed), blocks_[rank]);
      });
    }
  }

 private:
  /// In items of `all_`.
  Count items_of(Range ranks) const {
    return in_order_ ? blocks_.joined(ranks).count : blocks_.size_in(ranks);
  }

  Blocks blocks_;
  bool equal_;
  bool in_place_;
  bool in_order_;
  weft_buffer all_;
  std::vector<weft_buffer> of_nodes_;
  /// The blocks of this node's ranks, or the first if they are equal.
  std::vector<weft_buffer> on_node_;
};

template <class Stages>
void take_stages(const Placement& placement, const Stages& stages) {
  stages.up();
  if (placement.leading()) {
    stages.across();
  }
  stages.down();
}

}  // namespace weft::two_levels
