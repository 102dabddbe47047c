// The collectives of an intercommunicator. Rank 0 of each group speaks for it, unless blocks are
// long or their sizes are known only at their two ends.
#include <algorithm>

#include "algorithms.hpp"
#include "compose.hpp"

namespace weft::basic {
namespace {

/// Whether the equal blocks of a group travel between the groups as one message.
bool bundled(const Team& group, const Choice& choice, const weft_buffer& block) {
  return !group.tuning.few(choice, group.size) && !choice.large(size_of(block));
}

/// Scratch on rank 0 for a block like `mine` from each rank of the group.
weft_coll_side bundle_like(const Team& local, const weft_buffer& mine) {
  if (local.me != 0) {
    return {};
  }
  return {slice(local.schedule.scratch.bytes(local.size * size_of(mine)), {0, size_of(mine)})};
}

void give_block(const Team& local, const Team& remote, const weft_buffer& mine, int to,
                bool in_bundle) {
  if (!in_bundle) {
    return remote.send(to, mine);
  }
  const Blocks bundle = bundle_like(local, mine);
  gather(local, mine, bundle, 0);
  if (local.me == 0) {
    remote.send(to, bundle.joined({0, local.size}));
  }
}

void take_blocks(const Team& remote, const Blocks& all, bool in_bundle) {
  if (in_bundle) {
    return remote.receive(0, all.joined({0, remote.size}));
  }
  for (int member = 0; member < remote.size; ++member) {
    remote.receive(member, all[member]);
    remote.end_window(member + 1);
  }
}

void take_block(const Team& local, const Team& remote, const weft_buffer& mine, int from,
                bool in_bundle) {
  if (!in_bundle) {
    return remote.receive(from, mine);
  }
  const Blocks bundle = bundle_like(local, mine);
  if (local.me == 0) {
    remote.await(from, bundle.joined({0, local.size}));
  }
  scatter(local, bundle, mine, 0);
}

void give_blocks(const Team& remote, const Blocks& all, bool in_bundle) {
  if (in_bundle) {
    return remote.send(0, all.joined({0, remote.size}));
  }
  for (int member = 0; member < remote.size; ++member) {
    remote.send(member, all[member]);
    remote.end_window(member + 1);
  }
}

/// Returns the group's reduction, which only its rank 0 has.
weft_buffer reduce_in_group(const Team& local, const weft_buffer& mine) {
  const weft_buffer result = local.me == 0 ? local.schedule.scratch.like(mine) : weft_buffer{};
  reduce(local, mine, result, 0);
  return result;
}

void compose_at_root(const Team& remote, const weft_coll_call& call) {
  const Tuning& tuning = remote.tuning;
  switch (call.kind) {
    case WEFT_COLL_BROADCAST:
      return remote.send(0, call.send.buffer);
    case WEFT_COLL_REDUCE:
      return remote.receive(0, call.receive.buffer);
    case WEFT_COLL_GATHER:
      return take_blocks(remote, call.receive, bundled(remote, tuning.gather, call.receive.buffer));
    case WEFT_COLL_GATHERV:
      return take_blocks(remote, call.receive, false);
    case WEFT_COLL_SCATTER:
      return give_blocks(remote, call.send, bundled(remote, tuning.scatter, call.send.buffer));
    default:
      return give_blocks(remote, call.send, false);
  }
}

void allgather_between(const Team& local, const Team& remote, const weft_buffer& mine,
                       const Blocks& all) {
  const Choice& choice = local.tuning.gather;
  give_block(local, remote, mine, 0, bundled(local, choice, mine));
  if (local.me == 0) {
    take_blocks(remote, all, bundled(remote, choice, all[0]));
  }
  local.schedule.wait();
  broadcast(local, all.joined({0, remote.size}), 0);
}

void allgatherv_between(const Team& local, const Team& remote, const weft_buffer& mine,
                        const Blocks& all) {
  const weft_buffer packed = local.schedule.scratch.bytes(all.size_in({0, remote.size}));
  const auto blocks = cut(packed, remote.size, [&](int member) { return size_of(all[member]); });
  remote.send(0, mine);
  if (local.me == 0) {
    take_blocks(remote, blocks, false);
  }
  local.schedule.wait();
  broadcast(local, packed, 0);
  for (int member = 0; member < remote.size; ++member) {
    local.schedule.copy(blocks[member], all[member]);
  }
}

/// Each rank sends all its blocks to one rank of the other group, and that group sorts them out by
/// an alltoall of its own. Remote rank `row * local.size + member` sends its row to `member`.
void alltoall_by_rows(const Team& local, const Team& remote, const Blocks& out, const Blocks& in) {
  Schedule& schedule = local.schedule;
  const Count block_size = size_of(in[0]);
  const Count members = local.size;
  const Count rows = (remote.size + members - 1) / members;
  const weft_buffer by_row = schedule.scratch.bytes(rows * members * block_size);
  const weft_buffer by_member = schedule.scratch.bytes(by_row.count);
  const auto blocks = [block_size](const weft_buffer& all, Count first, Count count) {
    return slice(all, {first * block_size, (first + count) * block_size});
  };

  remote.send(local.me % remote.size, out.joined({0, remote.size}));
  for (Count row = 0; row * members + local.me < remote.size; ++row) {
    remote.receive(static_cast<int>(row * members + local.me),
                   blocks(by_row, row * members, members));
    remote.end_window(row + 1);
  }
  schedule.wait();
  schedule.work([=] {
    for (Count index = 0; index < rows * members; ++index) {
      const weft_buffer to = blocks(by_member, index % members * rows + index / members, 1);
      pack_whole(blocks(by_row, index, 1), to);
    }
  });
  alltoall(local, weft_coll_side{blocks(by_member, 0, rows)},
           weft_coll_side{blocks(by_row, 0, rows)}, Sizes::equal, false);
  schedule.work([=, sources = remote.size] {
    for (int source = 0; source < sources; ++source) {
      unpack_whole(blocks(by_row, source % members * rows + source / members, 1), in[source]);
    }
  });
}

void alltoall_between(const Team& local, const Team& remote, const weft_coll_call& call) {
  const int places = std::max(local.size, remote.size);
  const Choice& choice = local.tuning.alltoall;
  if (call.kind == WEFT_COLL_ALLTOALLV) {
    exchange_directly(remote, places, call.send, call.receive, Sizes::varying, true);
  } else if (local.tuning.few(choice, places) ||
             choice.large(std::max(size_of(call.send.buffer), size_of(call.receive.buffer)))) {
    exchange_directly(remote, places, call.send, call.receive, Sizes::equal, true);
  } else {
    alltoall_by_rows(local, remote, call.send, call.receive);
  }
}

void reduce_scatter_between(const Team& local, const Team& remote, const Blocks& mine,
                            const weft_buffer& result) {
  const weft_buffer ours = reduce_in_group(local, mine.joined({0, local.size}));
  const BinomialTree tree(local.size, local.me, 0);
  const weft_buffer theirs =
      local.schedule.scratch.like(mine.joined({local.me, local.me + tree.members()}));
  if (local.me == 0) {
    remote.exchange(0, ours, 0, theirs);
  }
  const auto items_before = [&](Count place) {
    return mine.joined({local.me, local.me + place}).count;
  };
  deal(local, tree, [&](Range places) {
    return slice(theirs, {items_before(places.begin), items_before(places.end)});
  });
  local.schedule.copy(slice(theirs, {0, result.count}), result);
}

}  // namespace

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
      return give_block(local, remote, mine, call.root, bundled(local, local.tuning.gather, mine));
    case WEFT_COLL_GATHERV:
      return remote.send(call.root, mine);
    case WEFT_COLL_SCATTER:
      return take_block(local, remote, result, call.root,
                        bundled(local, local.tuning.scatter, result));
    case WEFT_COLL_SCATTERV:
      return remote.receive(call.root, result);
    case WEFT_COLL_ALLGATHER:
      return allgather_between(local, remote, mine, call.receive);
    case WEFT_COLL_ALLGATHERV:
      return allgatherv_between(local, remote, mine, call.receive);
    case WEFT_COLL_ALLTOALL:
    case WEFT_COLL_ALLTOALLV:
      return alltoall_between(local, remote, call);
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
