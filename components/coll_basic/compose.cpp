// Maps each kind of call to its algorithms.
#include "compose.hpp"

#include "algorithms.hpp"

namespace weft::basic {
namespace {

Sizes sizes_of(const weft_coll_call& call) {
  return call.kind == WEFT_COLL_ALLTOALL ? Sizes::equal : Sizes::varying;
}

}  // namespace

void compose_within(const Team& team, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  const weft_buffer& result = call.receive.buffer;
  switch (call.kind) {
    case WEFT_COLL_BARRIER:
      return barrier(team);
    case WEFT_COLL_BROADCAST:
      return broadcast(team, result, call.root);
    case WEFT_COLL_GATHER:
      return gather(team, mine, call.receive, call.root);
    case WEFT_COLL_GATHERV:
      return gather_directly(team, mine, call.receive, call.root);
    case WEFT_COLL_SCATTER:
      return scatter(team, call.send, result, call.root);
    case WEFT_COLL_SCATTERV:
      return scatter_directly(team, call.send, result, call.root);
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      return allgather(team, mine, call.receive);
    case WEFT_COLL_ALLTOALLV:
    case WEFT_COLL_ALLTOALL:
      return alltoall(team, call.send, call.receive, sizes_of(call), call.in_place != 0);
    case WEFT_COLL_REDUCE:
      return reduce(team, mine, result, call.root);
    case WEFT_COLL_ALLREDUCE:
      return allreduce(team, mine, result);
    case WEFT_COLL_REDUCE_SCATTER:
      return reduce_scatter(team, call.send, result);
    case WEFT_COLL_SCAN:
      return scan(team, mine, result, Prefix::inclusive);
    case WEFT_COLL_EXSCAN:
      return scan(team, mine, result, Prefix::exclusive);
    default:
      return exchange_along(team, {call.edges, static_cast<std::size_t>(call.edge_count)});
  }
}

}  // namespace weft::basic
