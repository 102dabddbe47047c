// The collectives of a lane. A blocking one answers WEFT_OK, or WEFT_DECLINED on every rank where
// messages are faster; it throws if the ranks' calls do not match.
#pragma once

#include <memory>

#include "lane.hpp"

namespace weft::shm {

weft_status barrier(Lane& lane, const weft_coll_call& call);
weft_status broadcast(Lane& lane, const weft_coll_call& call);
weft_status allgather(Lane& lane, const weft_coll_call& call);
weft_status alltoall(Lane& lane, const weft_coll_call& call);

/// These two serve the `v` calls too.
weft_status gather(Lane& lane, const weft_coll_call& call);
weft_status scatter(Lane& lane, const weft_coll_call& call);
weft_status allgatherv(Lane& lane, const weft_coll_call& call);
weft_status alltoallv(Lane& lane, const weft_coll_call& call);

/// What those do for two ranks, which need no table of blocks.
weft_status scatter_in_pair(Lane& lane, const weft_coll_call& call);
weft_status alltoallv_in_pair(Lane& lane, const weft_coll_call& call);

/// Allreduce too.
weft_status reduce(Lane& lane, const weft_coll_call& call);
weft_status reduce_scatter(Lane& lane, const weft_coll_call& call);
/// Inclusive or exclusive.
weft_status scan(Lane& lane, const weft_coll_call& call);

class Plan;

/// Whether there is a plan for this barrier, reduce, allreduce or reduce-scatter. Ranks cannot
/// compare their sizes before they answer, so it does not depend on those.
bool can_plan(const Lane& lane, const weft_coll_call& call);
std::unique_ptr<Plan> make_plan(const Lane& lane, const weft_coll_call& call);

}  // namespace weft::shm
