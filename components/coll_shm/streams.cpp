// The collectives in which each rank gives at most one block, whose size only its readers may know.
// Its signature has the size. The block follows in pieces, or if it is very long by messages.
#include <weft/coll/short_vector.hpp>

#include "call.hpp"
#include "collectives.hpp"
#include "deliveries.hpp"
#include "pieces.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

using Fit = Deliveries::Fit;

/// One rank's part in such a call.
class Stream {
 public:
  static constexpr int everyone = -1;

  /// Blocks of `limit` bytes or more go by messages. `mine` is null if this rank gives none.
  Stream(Lane& lane, const weft_coll_call& call, Fit fit, Flow flow, Count limit,
         const weft_buffer* mine)
      : lane_(lane),
        call_(call),
        deliveries_(lane, fit),
        flow_(flow),
        limit_(std::min(limit, most_rounds * page_size)),
        mine_(mine) {}

  /// Gives this rank's block to `target`. If it `hears`, it takes those of all other ranks into
  /// `room(rank)`. `keep()` copies the block that stays here.
  template <class Room, class Keep>
  void run(int target, bool hears, Room room, Keep keep) {
    deliveries_.complete([&] {
      const Count size = mine_ != nullptr ? size_of(*mine_) : 0;
      const Call turn(lane_, Signature(call_, size));
      const Pieces out = pieces_of(size);
      if (mine_ != nullptr) {
        give(turn, out, 0);
      }
      for (int other = 0; out.total != size && other < lane_.ranks; ++other) {
        if (other != lane_.rank && (other == target || target == everyone)) {
          deliveries_.send(other, *mine_);
        }
      }
      Count rounds = out.count();
      ShortVector<Count, 16> sizes(hears ? lane_.ranks : 0);
      if (hears) {
        keep_own(keep);
        rounds = std::max(rounds, take_first(turn, room, sizes.data()));
      } else if (rounds == 1) {
        turn.prepare_later_post();
      }
      if (rounds > 1) {
        pass_rest(turn, out, rounds, room, hears ? sizes.data() : nullptr);
      }
      if (!hears) {
        lane_.wake_others();
        keep_own(keep);
      }
    });
  }

 private:
  /// The ranks do not know each other's counts of rounds, so each must fit the least that a call
  /// gets.
  static constexpr Count most_rounds = 1 << 15;

  Pieces pieces_of(Count size) const { return {size < limit_ ? size : 0, lane_.piece_size}; }

  void give(const Call& turn, Pieces out, Count index) const {
    const Range piece = out[index];
    turn.post(
        index, piece.size(), [&](std::byte* to) { pack(lane_, *mine_, piece, to); }, flow_);
  }

  void take(const Round& posts, int source, const weft_buffer& room, Range piece) const {
    unpack(posts.data(source), room, piece);
    lane_.take_over(posts, source, flow_);
  }

  template <class Keep>
  void keep_own(Keep keep) {
    if (call_.in_place == 0) {
      deliveries_.note(keep());
    }
  }

  /// Notes in `sizes` how much is to be read of each rank's posts. Returns the rounds that takes.
  template <class Room>
  Count take_first(const Call& turn, Room room, Count* sizes) {
    Count rounds = 1;
    for (int distance = 1; distance < lane_.ranks; ++distance) {
      const int source = rank_after(lane_, distance);
      if (flow_ != Flow::traded) {
        turn.look_ahead(source);
      }
      const Round posts = turn.await_same_call(source, Call::others);
      const Count size = posts.signature(source).bytes();
      const weft_buffer block = room(source);
      const Pieces in = pieces_of(size);
      sizes[source] = 0;
      if (in.total != size) {
        deliveries_.receive(source, block);
      } else if (deliveries_.accepts(source, size, size_of(block))) {
        take(posts, source, block, in[0]);
        sizes[source] = size;
        rounds = std::max(rounds, in.count());
      }
    }
    turn.note_all_posted(0);
    return rounds;
  }

  /// `sizes` is null if this rank only gives.
  template <class Room>
  [[gnu::noinline]] void pass_rest(const Call& turn, Pieces out, Count rounds, Room room,
                                   const Count* sizes) const {
    Count given = 1;
    for (Count index = 1; index < rounds; ++index) {
      turn.finish(index - 1);
      // A rank that hears stays a round ahead, so that its post travels while the others have work.
      for (; given < std::min(index + (sizes != nullptr ? 2 : 1), out.count()); ++given) {
        give(turn, out, given);
      }
      for (int distance = 1; sizes != nullptr && distance < lane_.ranks; ++distance) {
        const int source = rank_after(lane_, distance);
        if (const Range piece = pieces_of(sizes[source])[index]; piece.size() != 0) {
          take(turn.await(index, source, Call::others), source, room(source), piece);
        }
      }
    }
  }

  Lane& lane_;
  const weft_coll_call& call_;
  Deliveries deliveries_;
  Flow flow_;
  Count limit_;
  const weft_buffer* mine_;
};

auto blocks_of(const weft_coll_side& side) {
  return [&side](int rank) { return weft_coll_block(&side, rank); };
}

}  // namespace

/// Among many ranks, a long block goes by a message, so that no late rank holds its sender up.
[[gnu::flatten]] weft_status gather(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  const bool at_root = lane.rank == call.root;
  const weft_buffer nothing{nullptr, 0, mine.type};
  Stream(lane, call, call.kind == WEFT_COLL_GATHER ? Fit::exact : Fit::within, Flow::plain,
         lane.ranks == 2 ? tuning.pair_limit : lane.piece_size + 1, at_root ? &nothing : &mine)
      .run(call.root, at_root, blocks_of(call.receive), [&] {
        return at_root ? copy_own(mine, weft_coll_block(&call.receive, lane.rank)) : WEFT_OK;
      });
  return WEFT_OK;
}

[[gnu::flatten]] weft_status allgatherv(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  Stream(lane, call, Fit::exact, Flow::traded, lane.ranks == 2 ? tuning.pair_limit : INT64_MAX,
         &mine)
      .run(Stream::everyone, true, blocks_of(call.receive),
           [&] { return copy_own(mine, weft_coll_block(&call.receive, lane.rank)); });
  return WEFT_OK;
}

[[gnu::flatten]] weft_status scatter_in_pair(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.receive.buffer;
  const bool at_root = lane.rank == call.root;
  const weft_buffer given = at_root ? weft_coll_block(&call.send, 1 - lane.rank) : weft_buffer{};
  Stream(lane, call, call.kind == WEFT_COLL_SCATTER ? Fit::exact : Fit::within, Flow::plain,
         tuning.pair_limit, at_root ? &given : nullptr)
      .run(
          Stream::everyone, !at_root, [&](int /*root*/) { return mine; },
          [&] {
            return at_root ? copy_own(weft_coll_block(&call.send, lane.rank), mine) : WEFT_OK;
          });
  return WEFT_OK;
}

[[gnu::flatten]] weft_status alltoallv_in_pair(Lane& lane, const weft_coll_call& call) {
  const int other = 1 - lane.rank;
  const weft_buffer given = weft_coll_block(&call.send, other);
  Stream(lane, call, Fit::within, Flow::traded, tuning.alltoall_limit, &given)
      .run(other, size_of(weft_coll_block(&call.receive, other)) != 0, blocks_of(call.receive),
           [&] {
             return copy_own(weft_coll_block(&call.send, lane.rank),
                             weft_coll_block(&call.receive, lane.rank));
           });
  return WEFT_OK;
}

}  // namespace weft::shm
