// Maps each kind of call to its algorithms. Between two groups, rank 0 of each speaks for it.
#include "compose.hpp"

#include <algorithm>

#include "algorithms.hpp"

namespace weft::basic {
namespace {

Sizes sizes_of(const weft_coll_call& call) {
  return call.kind == WEFT_COLL_ALLTOALL ? Sizes::equal : Sizes::varying;
}

/// Returns the group's reduction, which only its rank 0 has.
weft_buffer reduce_in_group(const Team& local, const weft_buffer& mine) {
  const weft_buffer result = local.me == 0 ? local.schedule.scratch_like(mine) : weft_buffer{};
  reduce(local, mine, result, 0);
  return result;
}

void compose_at_root(const Team& remote, const weft_coll_call& call) {
  switch (call.kind) {
    case WEFT_COLL_BROADCAST:
      return remote.send(0, call.send.buffer);
    case WEFT_COLL_REDUCE:
      return remote.receive(0, call.receive.buffer);
    case WEFT_COLL_GATHER:
    case WEFT_COLL_GATHERV:
      for (int member = 0; member < remote.size; ++member) {
        remote.receive(member, weft_coll_block(&call.receive, member));
      }
      return;
    default:
      for (int member = 0; member < remote.size; ++member) {
        remote.send(member, weft_coll_block(&call.send, member));
      }
  }
}

void allgather_between(const Team& local, const Team& remote, const weft_buffer& mine,
                       const Blocks& all) {
  const weft_buffer packed = local.schedule.scratch(all.total_size(remote.size));
  const auto blocks = cut(packed, remote.size, [&](int member) { return size_of(all[member]); });
  remote.send(0, mine);
  if (local.me == 0) {
    for (int member = 0; member < remote.size; ++member) {
      remote.receive(member, blocks[member]);
    }
  }
  local.schedule.wait();
  broadcast(local, packed, 0);
  for (int member = 0; member < remote.size; ++member) {
    local.schedule.copy(blocks[member], all[member]);
  }
}

void reduce_scatter_between(const Team& local, const Team& remote, const Blocks& mine,
                            const weft_buffer& result) {
  const weft_buffer ours = reduce_in_group(local, joined(mine, local.size));
  std::vector<weft_buffer> blocks;
  if (local.me == 0) {
    const weft_buffer theirs = local.schedule.scratch_like(ours);
    remote.exchange(0, ours, 0, theirs);
    blocks = cut(theirs, local.size, [&](int member) { return mine[member].count; });
  }
  scatter_directly(local, blocks, result, 0);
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

void compose_between(const Team& local, const Team& remote, const weft_coll_call& call) {
  const weft_buffer& mine = call.send.buffer;
  const weft_buffer& result = call.receive.buffer;
  if (call.root == WEFT_COLL_ROOT_BESIDE) {
    return;
  }
  if (call.root == WEFT_COLL_ROOT_HERE) {
    return compose_at_root(remote, call);
  }
  switch (call.kind) {
    case WEFT_COLL_BARRIER:
      fan_in(local);
      if (local.me == 0) {
        remote.exchange(0, nothing(), 0, nothing());
      }
      return broadcast(local, nothing(), 0);
    case WEFT_COLL_BROADCAST:
      if (local.me == 0) {
        remote.await(call.root, result);
      }
      return broadcast(local, result, 0);
    case WEFT_COLL_GATHER:
    case WEFT_COLL_GATHERV:
      return remote.send(call.root, mine);
    case WEFT_COLL_SCATTER:
    case WEFT_COLL_SCATTERV:
      return remote.receive(call.root, result);
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
      return allgather_between(local, remote, mine, call.receive);
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLTOALLV:
      return exchange_directly(remote, std::max(local.size, remote.size), call.send, call.receive,
                               sizes_of(call), true);
    case WEFT_COLL_REDUCE:
      if (const weft_buffer ours = reduce_in_group(local, mine); local.me == 0) {
        remote.send(call.root, ours);
      }
      return;
    case WEFT_COLL_ALLREDUCE:
      if (const weft_buffer ours = reduce_in_group(local, mine); local.me == 0) {
        remote.exchange(0, ours, 0, result);
      }
      return broadcast(local, result, 0);
    default:
      return reduce_scatter_between(local, remote, call.send, result);
  }
}

}  // namespace weft::basic
