// Choosing the algorithm of a reduction, for a blocking call or a request.
#include "collectives.hpp"
#include "plan.hpp"
#include "reductions.hpp"
#include "tuning.hpp"

namespace weft::shm {
namespace {

/// With two ranks, slices would save no copy. Without a CPU each, they save only an allreduce's
/// repeated work, and a round costs more.
bool better_in_slices(const Lane& lane, const weft_coll_call& call) {
  const Count extra_work = (lane.ranks - 2) * size_of(call.send.buffer);
  return lane.crowded ? call.kind == WEFT_COLL_ALLREDUCE && extra_work / 4 > tuning.slice_threshold
                      : extra_work > tuning.slice_threshold;
}

[[gnu::noinline]] void reduce_in_slices(Lane& lane, const weft_coll_call& call) {
  run(lane, SlicedReduction(lane, call));
}

struct Barrier : Algorithm {
  Barrier(const Lane& lane, const weft_coll_call& call)
      : Algorithm{signature_of(call, 0), 1}, ranks(lane.ranks) {}

  static Count share(Count /*index*/) { return 0; }
  static void post(Count /*index*/, std::byte* /*to*/, const Round& /*before*/) {}
  int sources(Count /*index*/) const { return ranks; }
  static void collect(Count /*index*/, const Round& /*posts*/) {}

  int ranks;
};

}  // namespace

weft_status reduce(Lane& lane, const weft_coll_call& call) {
  if (call.operation->user_defined != 0) [[unlikely]] {
    return WEFT_DECLINED;
  }
  const Count size = size_of(call.send.buffer);
  if (lane.ranks == 2 && size >= tuning.pair_reduce_limit) [[unlikely]] {
    meet(lane, signature_of(call, size));
    return WEFT_DECLINED;
  }
  if (better_in_slices(lane, call)) {
    reduce_in_slices(lane, call);
  } else {
    run(lane, WholeReduction(lane, call));
  }
  return WEFT_OK;
}

weft_status reduce_scatter(Lane& lane, const weft_coll_call& call) {
  if (!can_plan(lane, call)) {
    return WEFT_DECLINED;
  }
  run(lane, ScatteredReduction(lane, call));
  return WEFT_OK;
}

weft_status scan(Lane& lane, const weft_coll_call& call) {
  if (call.operation->user_defined != 0) {
    return WEFT_DECLINED;
  }
  // The last rank does the work of all, and the padding of pairs at most doubles their size.
  const Count size = size_of(call.send.buffer);
  if (2 * size > lane.piece_size || (lane.ranks - 2) * size > tuning.slice_threshold) {
    meet(lane, signature_of(call, size));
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
