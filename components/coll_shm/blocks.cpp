// The collectives in which a block's size may be known only at its two ends. Each takes one round.
// A sender posts its short blocks, and says that the others come by messages.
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

Count limit_of_blocks(const Lane& lane) {
  return lane.ranks == 2 ? tuning.pair_limit : lane.piece_size + 1;
}

/// One rank's part in such a call. A post holds either one block for all its readers, whose size is
/// in the signature, or a table of entries and then a block for each of the other ranks.
class BlockCall {
 public:
  /// Blocks shorter than `limit` are posted. `single` is the size of this rank's only block.
  BlockCall(Lane& lane, const weft_coll_call& call, Deliveries& deliveries, Count limit,
            Count single = 0)
      : lane_(lane),
        deliveries_(deliveries),
        signature_(call, single),
        call_(lane, signature_),
        limit_(limit) {}

  const Call& call() const { return call_; }

  /// Returns whether the block was short enough.
  bool post_single(const weft_buffer& block) const {
    const Count size = size_of(block);
    const Range posted{0, fits_alone(size) ? size : 0};
    call_.post(0, posted.end, [&](std::byte* to) { pack(lane_, block, posted, to); });
    return fits_alone(size);
  }

  void take_single(int source, const weft_buffer& room) const {
    const Round posts = await(source, Call::others);
    const Count size = posts.signature(source).bytes();
    take(source, fits_alone(size) ? posts.data(source) : nullptr, size, room);
  }

  /// Posts or sends each other rank's block of `side`.
  void give_each(const weft_coll_side& side) const {
    const auto block_at = [&](int distance) {
      return weft_coll_block(&side, rank_after(lane_, distance));
    };
    Count share = table_size(lane_);
    for (int distance = 1; distance < lane_.ranks; ++distance) {
      const Count size = size_of(block_at(distance));
      share += fits_after(share, size) ? size : 0;
    }
    bool all_posted = true;
    call_.post(0, share, [&](std::byte* to) {
      Count end = table_size(lane_);
      for (int distance = 1; distance < lane_.ranks; ++distance) {
        const weft_buffer block = block_at(distance);
        const bool posted = fits_after(end, size_of(block));
        if (posted) {
          pack(lane_, block, {0, size_of(block)}, to + end);
          end += size_of(block);
        }
        all_posted &= posted;
        const auto entry = static_cast<Entry>(2 * end + (posted ? 0 : 1));
        std::memcpy(to + (distance - 1) * sizeof entry, &entry, sizeof entry);
      }
    });
    for (int distance = 1; !all_posted && distance < lane_.ranks; ++distance) {
      if (entry_of(call_.round(0).data(lane_.rank), distance) % 2 != 0) {
        deliveries_.send(rank_after(lane_, distance), block_at(distance));
      }
    }
  }

  /// Takes this rank's block out of those of `source`.
  void take_own(int source, const weft_buffer& room, const char* what) const {
    const std::byte* post = await(source, what).data(source);
    const int distance = lane_.rank - source + (lane_.rank < source ? lane_.ranks : 0);
    const Count begin = distance > 1 ? entry_of(post, distance - 1) / 2 : table_size(lane_);
    const Entry entry = entry_of(post, distance);
    take(source, entry % 2 == 0 ? post + begin : nullptr, entry / 2 - begin, room);
  }

 private:
  static Entry entry_of(const std::byte* post, int distance) {
    Entry entry = 0;
    std::memcpy(&entry, post + (distance - 1) * sizeof entry, sizeof entry);
    return entry;
  }
  bool fits_alone(Count size) const { return fits_after(0, size); }
  bool fits_after(Count taken, Count size) const {
    return size == 0 || (size < limit_ && taken + size <= lane_.piece_size);
  }

  Round await(int source, const char* what) const {
    const Round posts = call_.await(0, source, what);
    if (!posts.signature(source).same_call(signature_)) [[unlikely]] {
      fail_mismatch(signature_, posts.signature(source), source);
    }
    return posts;
  }

  /// `data` is null for a block that comes by a message.
  void take(int source, const std::byte* data, Count size, const weft_buffer& room) const {
    if (data == nullptr) {
      deliveries_.receive(source, room);
    } else if (deliveries_.accepts(source, size, size_of(room))) {
      unpack(data, room, {0, size});
    }
  }

  Lane& lane_;
  Deliveries& deliveries_;
  Signature signature_;
  Call call_;
  Count limit_;
};

void keep_own(const weft_coll_call& call, const weft_buffer& from, const weft_buffer& to,
              Deliveries& deliveries) {
  if (call.in_place == 0) {
    deliveries.note(copy_own(from, to));
  }
}

}  // namespace

[[gnu::flatten]] weft_status gather(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  Deliveries deliveries(lane, call.kind == WEFT_COLL_GATHER ? Fit::exact : Fit::within);
  deliveries.complete([&] {
    const BlockCall blocks(lane, call, deliveries, limit_of_blocks(lane), size_of(mine));
    if (lane.rank != call.root) {
      if (!blocks.post_single(mine)) {
        deliveries.send(call.root, mine);
      }
      blocks.call().prepare_later_post();
      return;
    }
    blocks.call().post();
    keep_own(call, mine, weft_coll_block(&call.receive, lane.rank), deliveries);
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, distance);
      blocks.call().look_ahead(source);
      blocks.take_single(source, weft_coll_block(&call.receive, source));
    }
    blocks.call().note_all_posted(0);
  });
  return WEFT_OK;
}

[[gnu::flatten]] weft_status scatter(Lane& lane, const weft_coll_call& call) {
  if (table_size(lane) > lane.piece_size) {
    return WEFT_DECLINED;
  }
  const weft_buffer& mine = call.receive.buffer;
  Deliveries deliveries(lane, call.kind == WEFT_COLL_SCATTER ? Fit::exact : Fit::within);
  deliveries.complete([&] {
    const BlockCall blocks(lane, call, deliveries, limit_of_blocks(lane));
    if (lane.rank == call.root) {
      blocks.give_each(call.send);
      blocks.call().prepare_later_post();
      keep_own(call, weft_coll_block(&call.send, lane.rank), mine, deliveries);
    } else {
      blocks.call().look_ahead(call.root);
      blocks.take_own(call.root, mine, Call::root);
    }
  });
  return WEFT_OK;
}

[[gnu::flatten]] weft_status allgatherv(Lane& lane, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  Deliveries deliveries(lane, Fit::exact);
  deliveries.complete([&] {
    const BlockCall blocks(lane, call, deliveries, limit_of_blocks(lane), size_of(mine));
    if (!blocks.post_single(mine)) {
      for (int distance = 1; distance < lane.ranks; ++distance) {
        deliveries.send(rank_after(lane, distance), mine);
      }
    }
    keep_own(call, mine, weft_coll_block(&call.receive, lane.rank), deliveries);
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, lane.ranks - distance);
      blocks.take_single(source, weft_coll_block(&call.receive, source));
    }
    blocks.call().note_all_posted(0);
  });
  return WEFT_OK;
}

/// A rank waits only for those from which it expects data.
[[gnu::flatten]] weft_status alltoallv(Lane& lane, const weft_coll_call& call) {
  // In place, a block that went by a message would need a copy aside.
  if (call.in_place != 0 || table_size(lane) > lane.piece_size) {
    return WEFT_DECLINED;
  }
  Deliveries deliveries(lane, Fit::within);
  deliveries.complete([&] {
    const BlockCall blocks(lane, call, deliveries, tuning.alltoall_limit);
    blocks.give_each(call.send);
    lane.wake_others();
    keep_own(call, weft_coll_block(&call.send, lane.rank),
             weft_coll_block(&call.receive, lane.rank), deliveries);
    int heard = 0;
    for (int distance = 1; distance < lane.ranks; ++distance) {
      const int source = rank_after(lane, lane.ranks - distance);
      if (const weft_buffer room = weft_coll_block(&call.receive, source); size_of(room) != 0) {
        blocks.take_own(source, room, Call::others);
        ++heard;
      }
    }
    if (heard == lane.ranks - 1) {
      blocks.call().note_all_posted(0);
    }
  });
  return WEFT_OK;
}

}  // namespace weft::shm
