// Exchanges in which each pair of ranks has data of its own.
#include <algorithm>

#include "algorithms.hpp"

namespace weft::basic {
namespace {

/// Both ends know that a block is empty. Where sizes vary, most often are, and no message goes.
bool travels(const weft_buffer& block, Sizes sizes) {
  return sizes == Sizes::equal || size_of(block) != 0;
}

/// Bruck's algorithm: a block that is bound `n` ranks on makes one hop for each bit of `n`. The
/// blocks are moved about by `work`, since a step for each would be far larger than they are.
void alltoall_by_bruck(const Team& team, const Blocks& out, const Blocks& in) {
  Schedule& schedule = team.schedule;
  const int size = team.size;
  const int me = team.me;
  const Count block_size = size_of(in[0]);
  const weft_buffer held = schedule.scratch.bytes(size * block_size);
  const weft_buffer leaving = schedule.scratch.bytes(size / 2 * block_size);
  const weft_buffer arriving = schedule.scratch.bytes(size / 2 * block_size);
  const auto run = [block_size](const weft_buffer& blocks, int first, int count) {
    return slice(blocks, {first * block_size, (first + count) * block_size});
  };
  // Visits the runs of blocks that hop `bit`, and returns how many blocks they hold.
  const auto for_hopping = [=](int bit, auto visit) {
    int total = 0;
    for (int first = bit; first < size; first += 2 * bit) {
      const int count = std::min(bit, size - first);
      visit(run(held, first, count), total);
      total += count;
    }
    return total;
  };

  for (int distance = 0; distance < size; ++distance) {
    schedule.copy(out[team.after(me, distance)], run(held, distance, 1));
  }
  for (int bit = 1; bit < size; bit *= 2) {
    const int total = for_hopping(bit, [](const weft_buffer& /*blocks*/, int /*at*/) {});
    schedule.work([=] {
      for_hopping(
          bit, [&](const weft_buffer& blocks, int at) { pack_whole(blocks, run(leaving, at, 1)); });
    });
    team.exchange(team.after(me, bit), run(leaving, 0, total), team.after(me, -bit),
                  run(arriving, 0, total));
    schedule.work([=] {
      for_hopping(bit, [&](const weft_buffer& blocks, int at) {
        unpack_whole(run(arriving, at, 1), blocks);
      });
    });
  }
  schedule.work([=] {
    for (int distance = 0; distance < size; ++distance) {
      unpack_whole(run(held, distance, 1), in[(me - distance + size) % size]);
    }
  });
}

/// Ranks pair off, so that one block's worth of scratch is enough.
void alltoall_in_place(const Team& team, const Blocks& blocks, Sizes sizes) {
  Count largest = 0;
  for (int member = 0; member < team.size; ++member) {
    largest = std::max(largest, member != team.me ? size_of(blocks[member]) : 0);
  }
  const weft_buffer spare = team.schedule.scratch.bytes(largest);
  for (int round = 0; round < team.size; ++round) {
    const int partner = team.after(round, -team.me);
    const weft_buffer block = blocks[partner];
    if (partner != team.me && travels(block, sizes)) {
      const weft_buffer saved = slice(spare, {0, size_of(block)});
      team.schedule.copy(block, saved);
      team.exchange(partner, saved, partner, block);
    }
  }
}

}  // namespace

void exchange_directly(const Team& others, int places, const Blocks& out, const Blocks& in,
                       Sizes sizes, bool remote) {
  // Only the distances that have data count, so a sparse exchange is all under way at once.
  int served = 0;
  for (int distance = remote ? 0 : 1; distance < places; ++distance) {
    const int target = others.me + distance - (others.me + distance < places ? 0 : places);
    const int source = others.me - distance + (others.me < distance ? places : 0);
    const bool sends = target < others.size && travels(out[target], sizes);
    const bool receives = source < others.size && travels(in[source], sizes);
    if (sends) {
      others.send(target, out[target]);
    }
    if (receives) {
      others.receive(source, in[source]);
    }
    if (sends || receives) {
      others.end_window(++served);
    }
  }
}

void alltoall(const Team& team, const Blocks& out, const Blocks& in, Sizes sizes, bool in_place) {
  if (sizes == Sizes::equal && !team.tuning.few(team.tuning.alltoall, team.size) &&
      !team.tuning.alltoall.large(size_of(in[0]))) {
    alltoall_by_bruck(team, out, in);
  } else if (in_place) {
    alltoall_in_place(team, in, sizes);
  } else {
    exchange_directly(team, team.size, out, in, sizes, false);
    team.schedule.copy(out[team.me], in[team.me]);
    team.schedule.wait();
  }
}

void exchange_along(const Team& team, std::span<const weft_coll_edge> edges) {
  for (const weft_coll_edge& edge : edges) {
    if (edge.incoming != 0) {
      team.receive(edge.rank, edge.buffer);
    } else {
      team.send(edge.rank, edge.buffer);
    }
  }
  team.schedule.wait();
}

}  // namespace weft::basic
