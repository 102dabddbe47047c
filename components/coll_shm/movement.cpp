// The collectives that only move data, and whose sizes every rank knows.
#include "call.hpp"
#include "collectives.hpp"
#include "pieces.hpp"
#include "tree_calls.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

bool better_by_messages(const Lane& lane, Count bytes) {
  return lane.ranks == 2 && bytes >= tuning.pair_limit;
}

/// What allgather and alltoall have in common.
struct Exchange : Algorithm {
  Exchange(const Lane& on, const weft_coll_call& given, Pieces cut)
      : Algorithm{Signature(given, cut.total), cut.count(), Flow::traded},
        lane(on),
        call(given),
        pieces(cut) {}

  int sources(Count /*index*/) const { return lane.ranks; }
  void keep_own(const weft_buffer& own) const {
    if (call.in_place == 0) {
      check(copy_own(own, weft_coll_block(&call.receive, lane.rank)));
    }
  }

  const Lane& lane;
  const weft_coll_call& call;
  Pieces pieces;
};

struct Allgather : Exchange {
  using Exchange::Exchange;

  Count share(Count index) const { return pieces[index].size(); }
  void post(Count index, std::byte* to, const Round& /*before*/) const {
    pack(lane, call.send.buffer, pieces[index], to);
  }
  void meanwhile() const { keep_own(call.send.buffer); }
  void collect(Count index, const Round& posts) const {
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, distance);
      unpack(posts.data(source), weft_coll_block(&call.receive, source), pieces[index]);
    }
  }
};

/// A rank posts a piece for each of the others, in their order round the ring from itself on.
struct Alltoall : Exchange {
  using Exchange::Exchange;

  Count share(Count index) const { return (lane.ranks - 1) * pieces[index].size(); }
  void post(Count index, std::byte* to, const Round& /*before*/) const {
    const Range piece = pieces[index];
    for (int distance = 1; distance < lane.ranks; ++distance) {
      pack(lane, weft_coll_block(&call.send, rank_after(lane, distance)), piece,
           to + (distance - 1) * piece.size());
    }
  }
  void meanwhile() const { keep_own(weft_coll_block(&call.send, lane.rank)); }
  void collect(Count index, const Round& posts) const {
    const Range piece = pieces[index];
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, distance);
      unpack(posts.data(source) + (lane.ranks - distance - 1) * piece.size(),
             weft_coll_block(&call.receive, source), piece);
    }
  }
};

}  // namespace

[[gnu::flatten]] weft_status barrier(Lane& lane, const weft_coll_call& call) {
  if (lane.tree != nullptr) {
    meet_by_tree(lane, Signature(call, 0));
  } else {
    meet(lane, Signature(call, 0));
  }
  return WEFT_OK;
}

/// The root does not listen, so its size decides whether the call is declined.
[[gnu::flatten]] weft_status broadcast(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& data = call.send.buffer;
  const Count bytes = size_of(data);
  const Signature signature(call, bytes);
  const bool declined = better_by_messages(lane, bytes) && call.failed == 0;
  const Pieces pieces{declined ? 0 : bytes, one_way_piece(lane, bytes)};
  const Count rounds = pieces.count();
  const Call turn(lane, signature, rounds,
                  lane.tree != nullptr && lane.rank != call.root ? Wake::watchers : Wake::all);
  for (Count index = 0; index < rounds; ++index) {
    const Range piece = pieces[index];
    if (index > 0) {
      turn.finish(index - 1);
    }
    if (lane.rank == call.root) {
      turn.post(index, piece.size(), [&](std::byte* to) { pack(lane, data, piece, to); });
      if (rounds == 1) {
        turn.prepare_later_post();
      }
      continue;
    }
    if (rounds == 1) {
      turn.look_ahead(call.root);
    }
    const Round posts = turn.await(index, call.root, Call::root);
    if (const Signature sent = posts.signature(call.root); sent != signature) [[unlikely]] {
      if (sent.same_call(signature) && better_by_messages(lane, sent.bytes())) {
        return WEFT_DECLINED;
      }
      fail_mismatch(signature, sent, call.root);
    }
    unpack(posts.data(call.root), data, piece);
  }
  return declined ? WEFT_DECLINED : WEFT_OK;
}

[[gnu::flatten]] weft_status allgather(Lane& lane, const weft_coll_call& call) {
  const Count bytes = size_of(call.send.buffer);
  if (better_by_messages(lane, bytes)) {
    meet(lane, Signature(call, bytes));
    return WEFT_DECLINED;
  }
  if (lane.tree != nullptr && gathers_by_tree(lane, bytes)) {
    allgather_by_tree(lane, call);
  } else {
    run(lane, Allgather(lane, call, {bytes, lane.piece_size}));
  }
  return WEFT_OK;
}

[[gnu::flatten]] weft_status alltoall(Lane& lane, const weft_coll_call& call) {
  const Count bytes = size_of(call.send.buffer);
  // Among many ranks, a round carries too little of a long block.
  constexpr Count long_block = Count{32} * 1024;
  const bool too_many_rounds = lane.ranks > 5 && bytes >= long_block;
  // In place, messages would need a copy aside as well.
  if ((bytes >= tuning.alltoall_limit || too_many_rounds) && call.in_place == 0) {
    meet(lane, Signature(call, bytes));
    return WEFT_DECLINED;
  }
  run(lane, Alltoall(lane, call, Pieces::within(lane.piece_size, bytes, lane.ranks - 1)));
  return WEFT_OK;
}

}  // namespace weft::shm
