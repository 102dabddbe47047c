// In a gather, scatter or alltoall every node's bundle has room for the ranks of the largest node.
// The leaders' blocks are then equal, and so can be passed on along a tree.
#include "bundles.hpp"

#include <bit>

#include "runner.hpp"

namespace weft::hierarchy {
namespace {

/// Where the packed blocks of a call lie in a row of bundles, one for each node.
class Bundles {
 public:
  Bundles(const Levels& levels, Count block_size)
      : levels_(levels), block_size_(block_size), size_(levels.width() * block_size) {}

  Count size() const { return size_; }
  Count row_size() const { return levels_.nodes * size_; }
  /// As sides of a call: the blocks of one bundle, and the bundles of a row.
  weft_coll_side by_rank(const weft_buffer& bundle) const {
    return {slice(bundle, {0, block_size_})};
  }
  weft_coll_side by_node(const weft_buffer& row) const { return {slice(row, {0, size_})}; }

  /// Calls `visit(blocks, bytes)` with runs of the side's blocks, and their place in a row whose
  /// bundles are `stride` bytes apart.
  template <class Visit>
  void for_runs(const Blocks& side, Count stride, Visit visit) const {
    for (int node = 0; node < levels_.nodes; ++node) {
      levels_.for_runs_on(node, [&](int on_node, Range ranks) {
        const Count first = node * stride + on_node * block_size_;
        visit(side.joined(ranks), Range{first, first + ranks.size() * block_size_});
      });
    }
  }

 private:
  const Levels& levels_;
  Count block_size_;
  Count size_;
};

/// What gather and scatter share. The root's leader stands in for it among the leaders.
class Rooted {
 public:
  Rooted(const Levels& levels, const weft_coll_call& call, Runner& runner, Count block_size)
      : call_(call),
        runner_(runner),
        root_(position_of(levels.communicator, call.root)),
        at_root_(levels.rank == call.root),
        holds_row_(at_root_ || (levels.leading() && root_.node == levels.here.node)),
        bundles_(levels, block_size),
        bundle_(runner.scratch().bytes(levels.leading() ? bundles_.size() : 0)),
        row_(runner.scratch().bytes(holds_row_ ? bundles_.row_size() : 0)),
        blocks_(levels.leading() ? bundles_.by_rank(bundle_) : weft_coll_side{}),
        nodes_(holds_row_ ? bundles_.by_node(row_) : weft_coll_side{}) {}

 protected:
  bool row_is_passed() const { return holds_row_ && root_.on_node != 0; }

  const weft_coll_call& call_;
  Runner& runner_;
  NodePosition root_;
  bool at_root_;
  bool holds_row_;
  Bundles bundles_;
  weft_buffer bundle_;
  weft_buffer row_;
  weft_coll_side blocks_;
  weft_coll_side nodes_;
};

Count block_size_of(const Levels& levels, const weft_coll_call& call) {
  const bool of_receive = (call.kind == WEFT_COLL_GATHER) == (levels.rank == call.root);
  return size_of(of_receive ? call.receive.buffer : call.send.buffer);
}

class Gather : Rooted {
 public:
  Gather(const Levels& levels, const weft_coll_call& call, Runner& runner)
      : Rooted(levels, call, runner, block_size_of(levels, call)) {}

  void up() const {
    runner_.on_node({.kind = WEFT_COLL_GATHER, .send = call_.send, .receive = blocks_});
  }
  void across() const {
    runner_.among_leaders(
        {.kind = WEFT_COLL_GATHER, .root = root_.node, .send = {bundle_}, .receive = nodes_});
  }
  void down() const {
    if (row_is_passed()) {
      runner_.pass(0, root_.on_node, row_);
    }
    if (at_root_) {
      bundles_.for_runs(call_.receive, bundles_.size(), [&](const weft_buffer& run, Range bytes) {
        runner_.copy(slice(row_, bytes), run);
      });
    }
  }
};

class Scatter : Rooted {
 public:
  /// In place, the root's own block may be in memory that cannot be written.
  Scatter(const Levels& levels, const weft_coll_call& call, Runner& runner)
      : Rooted(levels, call, runner, block_size_of(levels, call)),
        mine_(call.in_place != 0 ? runner.scratch().bytes(size_of(call.receive.buffer))
                                 : call.receive.buffer) {}

  void up() const {
    if (at_root_) {
      bundles_.for_runs(call_.send, bundles_.size(), [&](const weft_buffer& run, Range bytes) {
        runner_.copy(run, slice(row_, bytes));
      });
    }
    if (row_is_passed()) {
      runner_.pass(root_.on_node, 0, row_);
    }
  }
  void across() const {
    runner_.among_leaders(
        {.kind = WEFT_COLL_SCATTER, .root = root_.node, .send = nodes_, .receive = {bundle_}});
  }
  void down() const {
    runner_.on_node({.kind = WEFT_COLL_SCATTER, .send = blocks_, .receive = {mine_}});
  }

 private:
  weft_buffer mine_;
};

/// Each rank gives its leader a row. Between two leaders goes a square: a bundle from each rank of
/// the one node. All ranks of the other get the squares, and pick out their own blocks.
class Alltoall {
 public:
  Alltoall(const Levels& levels, const weft_coll_call& call, Runner& runner)
      : levels_(levels),
        call_(call),
        runner_(runner),
        block_size_(size_of(call.receive.buffer)),
        bundles_(levels, block_size_),
        square_size_(levels.width() * bundles_.size()),
        row_(runner.scratch().bytes(bundles_.row_size())),
        arriving_(runner.scratch().bytes(levels.nodes * square_size_)),
        leaving_(runner.scratch().bytes(levels.leading() ? arriving_.count : 0)) {}

  /// The node's rows wait where the squares will arrive.
  void up() const {
    bundles_.for_runs(call_.send, bundles_.size(), [&](const weft_buffer& run, Range bytes) {
      runner_.copy(run, slice(row_, bytes));
    });
    const weft_coll_side rows{slice(arriving_, {0, row_.count})};
    runner_.on_node({.kind = WEFT_COLL_GATHER,
                     .send = {row_},
                     .receive = levels_.leading() ? rows : weft_coll_side{}});
  }
  void across() const {
    const auto bundle_at = [this](const weft_buffer& all, Count first) {
      return slice(all, {first, first + bundles_.size()});
    };
    for (int node = 0; node < levels_.nodes; ++node) {
      for (int sender = 0; sender < levels_.ranks_here; ++sender) {
        runner_.copy(bundle_at(arriving_, sender * row_.count + node * bundles_.size()),
                     bundle_at(leaving_, node * square_size_ + sender * bundles_.size()));
      }
    }
    runner_.among_leaders({.kind = WEFT_COLL_ALLTOALL,
                           .send = {slice(leaving_, {0, square_size_})},
                           .receive = {slice(arriving_, {0, square_size_})}});
  }
  void down() const {
    runner_.on_node({.kind = WEFT_COLL_BROADCAST, .send = {arriving_}, .receive = {arriving_}});
    for (int rank = 0; rank < levels_.ranks; ++rank) {
      const NodePosition sender = position_of(levels_.communicator, rank);
      const Count first = sender.node * square_size_ + sender.on_node * bundles_.size() +
                          levels_.here.on_node * block_size_;
      runner_.copy(slice(arriving_, {first, first + block_size_}),
                   weft_coll_block(&call_.receive, rank));
    }
  }

 private:
  const Levels& levels_;
  const weft_coll_call& call_;
  Runner& runner_;
  Count block_size_;
  Bundles bundles_;
  Count square_size_;
  weft_buffer row_;
  weft_buffer arriving_;
  weft_buffer leaving_;
};

/// Not where the nodes are so uneven that most of a row would be empty.
bool suits_rooted(const Levels& levels, const weft_coll_call& call) {
  return block_size_of(levels, call) < tuning.gather_limit &&
         Count{levels.width()} * levels.nodes <= 2 * Count{levels.ranks};
}

}  // namespace

weft_status gather(const Levels& levels, const weft_coll_call& call) {
  return suits_rooted(levels, call) ? run_whole<Gather>(levels, call) : WEFT_DECLINED;
}

weft_status scatter(const Levels& levels, const weft_coll_call& call) {
  return suits_rooted(levels, call) ? run_whole<Scatter>(levels, call) : WEFT_DECLINED;
}

weft_status allgather(const Levels& levels, const weft_coll_call& call) {
  const Count average = Blocks(call.receive).size_in({0, levels.ranks}) / levels.ranks;
  return average < tuning.allgather_limit ? run_whole<two_levels::Allgather>(levels, call)
                                          : WEFT_DECLINED;
}

/// A leader may send to every other, which must not be more than its node's ranks would send by
/// themselves, in a logarithmic number of rounds.
weft_status alltoall(const Levels& levels, const weft_coll_call& call) {
  const auto rounds = static_cast<int>(std::bit_width(static_cast<unsigned>(levels.ranks - 1)));
  if (levels.nodes > levels.width() * rounds) {
    return WEFT_DECLINED;
  }
  const Count blocks = Count{levels.width()} * levels.width() * levels.nodes;
  return size_of(call.receive.buffer) < tuning.alltoall_limit / blocks
             ? run_whole<Alltoall>(levels, call)
             : WEFT_DECLINED;
}

}  // namespace weft::hierarchy
