// While the leaders work on one segment, each node brings the next one up and takes the last one
// down. A rank has scratch for two segments, however long the data is.
#include "pipeline.hpp"

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "runner.hpp"

namespace weft::hierarchy {
namespace {

/// Each segment pays for the leaders' rounds, so it grows with them.
Count segment_size(const Levels& levels) {
  const auto rounds = std::bit_width(static_cast<unsigned>(levels.nodes - 1));
  return tuning.segment_size * static_cast<Count>(rounds);
}

/// The same memory in the smallest items that the call can work on.
weft_buffer in_smallest_items(const weft_coll_call& call, const weft_buffer& data) {
  const weft_datatype* unit = call.operation == nullptr           ? host->data->byte()
                              : call.operation->user_defined != 0 ? nullptr
                                                                  : data.type->element;
  return unit != nullptr && unit->dense != 0 && data.type->dense != 0 ? view_as(data, unit) : data;
}

/// The part of a buffer in that range of bytes, if it reaches so far.
weft_buffer segment_of(const weft_coll_call& call, const weft_buffer& data, Range bytes) {
  if (data.type == nullptr) {
    return data;
  }
  const weft_buffer items = in_smallest_items(call, data);
  const auto item_at = [&](Count byte) { return std::min(byte / items.type->size, items.count); };
  return slice(items, {item_at(bytes.begin), item_at(bytes.end)});
}

/// A number that ranks compare by a bitwise or: they differ if a bit ends up in both words. A rank
/// with nothing to say leaves both empty.
struct Claim {
  static Claim of(Count value) { return {value, ~value}; }
  bool unanimous() const { return (ones & zeros) == 0; }

  Count ones = 0;
  Count zeros = 0;
};

template <class Value>
weft_coll_side bytes_of(Value& value) {
  return {{&value, sizeof value, host->data->byte()}};
}

/// What all ranks must agree on, or some would wait for segments that never come.
struct Shape {
  Claim total;
  Claim longest_block;
  /// The size of the items of those ranks that cannot cut theirs.
  Claim item;
};

/// Collective. The bytes of each block that go into a segment. `longest` is the longest block.
Count agree_on_cut(const Levels& levels, const weft_coll_call& call, const weft_buffer& longest,
                   Count total) {
  const weft_datatype& smallest = *in_smallest_items(call, longest).type;
  const bool whole_items = call.operation != nullptr
                               ? call.operation->user_defined != 0 || smallest.element != &smallest
                               : smallest.dense == 0;
  Shape shape{Claim::of(total), Claim::of(size_of(longest)),
              whole_items ? Claim::of(smallest.size) : Claim()};
  check(run_whole<two_levels::Allreduce>(
      levels, {.kind = WEFT_COLL_ALLREDUCE,
               .in_place = 1,
               .send = bytes_of(shape),
               .receive = bytes_of(shape),
               .operation = host->data->predefined_operation(WEFT_OP_BOR)}));
  if (!shape.total.unanimous() || !shape.longest_block.unanimous()) {
    fail(WEFT_ERR_COUNT,
         "this rank passes {} bytes, and another differs; the counts and datatypes of all ranks "
         "must describe matching amounts of data",
         total);
  }
  if (!shape.item.unanimous()) {
    return size_of(longest);
  }
  const Count unit = shape.item.ones != 0 ? shape.item.ones : smallest.size;
  const Count segments = total / segment_size(levels);
  return (size_of(longest) / unit + segments - 1) / segments * unit;
}

/// One of the two segments that are under way.
template <class Stages>
class Segment {
 public:
  Segment(const Levels& levels, Outcome& outcome)
      : levels_(levels), runner_(levels, outcome, Runner::Leaders::started) {}

  void begin(const weft_coll_call& whole, Range bytes) {
    weft_coll_call call = whole;
    call.receive.buffer = segment_of(whole, whole.receive.buffer, bytes);
    if (whole.kind == WEFT_COLL_REDUCE_SCATTER) {
      blocks_.resize(levels_.ranks);
      for (int rank = 0; rank < levels_.ranks; ++rank) {
        blocks_[rank] = segment_of(whole, weft_coll_block(&whole.send, rank), bytes);
      }
      call.send.blocks = blocks_.data();
    } else {
      call.send.buffer = segment_of(whole, whole.send.buffer, bytes);
    }
    runner_.scratch().reuse_from(0);
    stages_.emplace(levels_, call, runner_).up();
    if (levels_.leading()) {
      stages_->across();
    }
    ++segments_run;
  }

  void end() {
    if (stages_) {
      runner_.finish();
      stages_->down();
      stages_.reset();
    }
  }

 private:
  const Levels& levels_;
  Runner runner_;
  std::vector<weft_buffer> blocks_;
  std::optional<Stages> stages_;
};

template <class Stages>
weft_status run_in_segments(const Levels& levels, const weft_coll_call& call,
                            const weft_buffer& longest, Count total) {
  const Count length = agree_on_cut(levels, call, longest, total);
  Outcome outcome(call);
  std::array<Segment<Stages>, 2> segments{{{levels, outcome}, {levels, outcome}}};
  or_fatal([&] {
    std::size_t turn = 0;
    for (Count first = 0; first < size_of(longest); first += length) {
      segments[turn].begin(call, {first, first + length});
      turn = 1 - turn;
      segments[turn].end();
    }
    segments[1 - turn].end();
  });
  return outcome.status();
}

template <class Stages>
weft_status run_by_length(const Levels& levels, const weft_coll_call& call) {
  const weft_buffer& data = call.send.buffer;
  return is_long(levels, size_of(data)) ? run_in_segments<Stages>(levels, call, data, size_of(data))
                                        : run_whole<Stages>(levels, call);
}

/// A rank that wrongly takes a long broadcast for a short one, or the other way round, only
/// listens. So the root speaks first, and that rank fails with a reason.
void announce_long_broadcast(const Levels& levels, const weft_coll_call& call) {
  Claim length = Claim::of(size_of(call.send.buffer));
  check(run_whole<two_levels::Broadcast>(levels, {.kind = WEFT_COLL_BROADCAST,
                                                  .root = call.root,
                                                  .send = bytes_of(length),
                                                  .receive = bytes_of(length)}));
  if (length.ones != ~length.zeros) {
    fail(WEFT_ERR_COUNT,
         "the root sends {} bytes, and this rank expects {}; the counts and datatypes of all ranks "
         "must describe matching amounts of data",
         sizeof length, size_of(call.send.buffer));
  }
}

}  // namespace

bool is_long(const Levels& levels, Count bytes) {
  return bytes / 2 >= segment_size(levels);
}

weft_status broadcast(const Levels& levels, const weft_coll_call& call) {
  if (is_long(levels, size_of(call.send.buffer))) {
    announce_long_broadcast(levels, call);
  }
  return run_by_length<two_levels::Broadcast>(levels, call);
}

weft_status reduce(const Levels& levels, const weft_coll_call& call) {
  return run_by_length<two_levels::Reduce>(levels, call);
}

weft_status allreduce(const Levels& levels, const weft_coll_call& call) {
  return run_by_length<two_levels::Allreduce>(levels, call);
}

/// A segment has the same bytes of every block, so all leaders have a share in each. In place, a
/// segment's result then overwrites only input that has already gone up.
weft_status reduce_scatter(const Levels& levels, const weft_coll_call& call) {
  const Blocks blocks(call.send);
  const Count total = blocks.size_in({0, levels.ranks});
  if (!is_long(levels, total)) {
    return run_whole<two_levels::ReduceScatter>(levels, call);
  }
  weft_buffer longest = blocks[0];
  for (int rank = 1; rank < levels.ranks; ++rank) {
    longest = blocks[rank].count > longest.count ? blocks[rank] : longest;
  }
  return run_in_segments<two_levels::ReduceScatter>(levels, call, longest, total);
}

}  // namespace weft::hierarchy
