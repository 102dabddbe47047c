// The collectives in which a rank has a block for each of the others, and a block's size is known
// only at its two ends. Each takes one round. A post is a table of entries and then the blocks that
// fit, in their readers' order round the ring. The others come by messages.
#include "call.hpp"
#include "collectives.hpp"
#include "deliveries.hpp"
#include "pieces.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

using Fit = Deliveries::Fit;

/// Twice the offset at which a block ends, plus 1 if it is not there but comes by a message.
using Entry = std::uint32_t;

Count table_size(const Lane& lane) {
  return lane.ranks / 2 * Count{2 * sizeof(Entry)};
}

Entry entry_of(const std::byte* post, int distance) {
  Entry entry = 0;
  std::memcpy(&entry, post + (distance - 1) * sizeof entry, sizeof entry);
  return entry;
}

/// Posts or sends each other rank's block of `side`. None of `limit` bytes or more is posted.
void give_each(const Lane& lane, const Call& turn, const weft_coll_side& side, Count limit,
               Deliveries& deliveries) {
  const auto block_at = [&](int distance) {
    return weft_coll_block(&side, rank_after(lane, distance));
  };
  const auto fits_after = [&](Count taken, Count size) {
    return size == 0 || (size < limit && taken + size <= lane.piece_size);
  };
  Count share = table_size(lane);
  for (int distance = 1; distance < lane.ranks; ++distance) {
    const Count size = size_of(block_at(distance));
    share += fits_after(share, size) ? size : 0;
  }
  bool all_posted = true;
  turn.post(0, share, [&](std::byte* to) {
    Count end = table_size(lane);
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const weft_buffer block = block_at(distance);
      const bool posted = fits_after(end, size_of(block));
      if (posted) {
        pack(lane, block, {0, size_of(block)}, to + end);
        end += size_of(block);
      }
      all_posted &= posted;
      const auto entry = static_cast<Entry>(2 * end + (posted ? 0 : 1));
      std::memcpy(to + (distance - 1) * sizeof entry, &entry, sizeof entry);
    }
  });
  for (int distance = 1; !all_posted && distance < lane.ranks; ++distance) {
    if (entry_of(turn.round(0).data(lane.rank), distance) % 2 != 0) {
      deliveries.send(rank_after(lane, distance), block_at(distance));
    }
  }
}

/// Takes this rank's block out of those of `source`.
void take_own(const Lane& lane, const Round& posts, int source, const weft_buffer& room,
              Deliveries& deliveries) {
  const std::byte* post = posts.data(source);
  const int distance = lane.rank - source + (lane.rank < source ? lane.ranks : 0);
  const Count begin = distance > 1 ? entry_of(post, distance - 1) / 2 : table_size(lane);
  const Entry entry = entry_of(post, distance);
  const Count size = entry / 2 - begin;
  if (entry % 2 != 0) {
    deliveries.receive(source, room);
  } else if (deliveries.accepts(source, size, size_of(room))) {
    unpack(post + begin, room, {0, size});
  }
}

[[gnu::flatten, gnu::noinline]] void scatter_by_table(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.receive.buffer;
  Deliveries deliveries(lane, call.kind == WEFT_COLL_SCATTER ? Fit::exact : Fit::within);
  deliveries.complete([&] {
    const Call turn(lane, Signature(call, 0));
    if (lane.rank != call.root) {
      turn.look_ahead(call.root);
      return take_own(lane, turn.await_same_call(call.root, Call::root), call.root, mine,
                      deliveries);
    }
    give_each(lane, turn, call.send, INT64_MAX, deliveries);
    turn.prepare_later_post();
    if (call.in_place == 0) {
      deliveries.note(copy_own(weft_coll_block(&call.send, lane.rank), mine));
    }
  });
}

/// A rank waits only for those from which it expects data.
[[gnu::flatten, gnu::noinline]] void alltoallv_by_table(Lane& lane, const weft_coll_call& call) {
  Deliveries deliveries(lane, Fit::within);
  deliveries.complete([&] {
    const Call turn(lane, Signature(call, 0));
    give_each(lane, turn, call.send, tuning.alltoall_limit, deliveries);
    lane.wake_others();
    deliveries.note(copy_own(weft_coll_block(&call.send, lane.rank),
                             weft_coll_block(&call.receive, lane.rank)));
    int heard = 0;
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, lane.ranks - distance);
      if (const weft_buffer room = weft_coll_block(&call.receive, source); size_of(room) != 0) {
        take_own(lane, turn.await_same_call(source, Call::others), source, room, deliveries);
        ++heard;
      }
    }
    if (heard == lane.ranks - 1) {
      turn.note_all_posted(0);
    }
  });
}

}  // namespace

weft_status scatter(Lane& lane, const weft_coll_call& call) {
  if (lane.ranks == 2) {
    return scatter_in_pair(lane, call);
  }
  if (table_size(lane) > lane.piece_size) {
    return WEFT_DECLINED;
  }
  scatter_by_table(lane, call);
  return WEFT_OK;
}

weft_status alltoallv(Lane& lane, const weft_coll_call& call) {
  // In place, a block that went by a message would need a copy aside.
  if (call.in_place != 0 || table_size(lane) > lane.piece_size) {
    return WEFT_DECLINED;
  }
  if (lane.ranks == 2) {
    return alltoallv_in_pair(lane, call);
  }
  alltoallv_by_table(lane, call);
  return WEFT_OK;
}

}  // namespace weft::shm
