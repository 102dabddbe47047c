// Choosing the algorithm of a reduction, for a blocking call or a request.
#include "collectives.hpp"
#include "plan.hpp"
#include "reductions.hpp"
#include "tree_calls.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

/// Without a CPU each, slices save only an allreduce's repeated work, and a round costs more. With
/// two ranks they save no copy, but in a long allreduce fewer cache lines change hands.
bool better_in_slices(const Lane& lane, const weft_coll_call& call) {
  const Count size = size_of(call.send.buffer);
  if (lane.ranks == 2) {
    return size / 7 > tuning.slice_threshold && call.kind == WEFT_COLL_ALLREDUCE && !lane.crowded;
  }
  const Count extra_work = (lane.ranks - 2) * size;
  return lane.crowded ? call.kind == WEFT_COLL_ALLREDUCE && extra_work / 4 > tuning.slice_threshold
                      : extra_work > tuning.slice_threshold;
}

[[gnu::noinline, gnu::flatten]] weft_status reduce_any(Lane& lane, const weft_coll_call& call) {
  const Count size = size_of(call.send.buffer);
  if (lane.ranks == 2 && size >= tuning.pair_reduce_limit) {
    meet(lane, Signature(call, size));
    return WEFT_DECLINED;
  }
  if (better_in_slices(lane, call)) {
    run(lane, SlicedReduction(lane, call));
  } else {
    run(lane, WholeReduction(lane, call));
  }
  return WEFT_OK;
}

/// What WholeReduction does with a few items of a dense predefined type, in fewer instructions.
void reduce_in_slots(Lane& lane, const weft_coll_call& call, Count size) {
  const weft_buffer& mine = call.send.buffer;
  const bool gives = call.kind == WEFT_COLL_ALLREDUCE || call.root != lane.rank;
  const Call turn(lane, Signature(call, size));
  turn.post(0, 0, [&](std::byte* to) { copy_bytes(to, mine.base, gives ? size : 0); });
  if (call.kind == WEFT_COLL_REDUCE && gives) {
    return turn.prepare_later_post();
  }
  if (gives) {
    // While this call waits, so that the next one's post need not.
    lane.fetch_to_write(lane.next());
  }
  const weft_kernel kernel = host->data->kernel(call.operation, mine.type);
  for (int other = 0; !gives && other < lane.ranks; ++other) {
    turn.look_ahead(other);
  }
  const Round posts = turn.await_first(0, lane.ranks);
  Combination(kernel, mine.type->extent, [posts, own = mine.base, me = lane.rank](int other) {
    return other == me ? static_cast<const std::byte*>(own) : posts.data(other);
  }).of_all(lane.ranks, static_cast<std::byte*>(call.receive.buffer.base), mine.count);
}

struct Barrier : Algorithm {
  Barrier(const Lane& lane, const weft_coll_call& call)
      : Algorithm{Signature(call, 0), 1}, ranks(lane.ranks) {}

  static Count share(Count /*index*/) { return 0; }
  static void post(Count /*index*/, std::byte* /*to*/, const Round& /*before*/) {}
  int sources(Count /*index*/) const { return ranks; }
  static void collect(Count /*index*/, const Round& /*posts*/) {}

  int ranks;
};

}  // namespace

[[gnu::flatten]] weft_status reduce(Lane& lane, const weft_coll_call& call) {
  if (call.operation->user_defined != 0) [[unlikely]] {
    return WEFT_DECLINED;
  }
  const weft_datatype& type = *call.send.buffer.type;
  const Count size = size_of(call.send.buffer);
  if (lane.tree != nullptr && reduces_by_tree(lane, size)) {
    reduce_by_tree(lane, call);
    return WEFT_OK;
  }
  if (size > Count{sizeof(Slot::data)} || type.element != &type || type.dense == 0 ||
      size >= tuning.pair_reduce_limit || better_in_slices(lane, call)) {
    return reduce_any(lane, call);
  }
  reduce_in_slots(lane, call, size);
  return WEFT_OK;
}

[[gnu::flatten]] weft_status reduce_scatter(Lane& lane, const weft_coll_call& call) {
  if (!can_plan(lane, call)) {
    return WEFT_DECLINED;
  }
  run(lane, ScatteredReduction(lane, call));
  return WEFT_OK;
}

[[gnu::flatten]] weft_status scan(Lane& lane, const weft_coll_call& call) {
  if (call.operation->user_defined != 0) {
    return WEFT_DECLINED;
  }
  // The last rank does the work of all, and the padding of pairs at most doubles their size.
  const Count size = size_of(call.send.buffer);
  if (2 * size > lane.piece_size || (lane.ranks - 2) * size / 16 > tuning.slice_threshold) {
    meet(lane, Signature(call, size));
    return WEFT_DECLINED;
  }
  run(lane, Scan(lane, call));
  return WEFT_OK;
}

bool can_plan(const Lane& lane, const weft_coll_call& call) {
  return call.kind == WEFT_COLL_BARRIER ||
         (call.operation->user_defined == 0 &&
          (call.kind != WEFT_COLL_REDUCE_SCATTER || ScatteredReduction::fits(lane)));
}

std::unique_ptr<Plan> make_plan(const Lane& lane, const weft_coll_call& call) {
  if (call.kind == WEFT_COLL_BARRIER) {
    return std::make_unique<PlanOf<Barrier>>(lane, call);
  }
  if (call.kind == WEFT_COLL_REDUCE_SCATTER) {
    return std::make_unique<PlanOf<ScatteredReduction>>(lane, call);
  }
  if (better_in_slices(lane, call)) {
    return std::make_unique<PlanOf<SlicedReduction>>(lane, call);
  }
  return std::make_unique<PlanOf<WholeReduction>>(lane, call);
}

}  // namespace weft::shm
