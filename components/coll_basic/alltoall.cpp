// Exchanges in which each pair of ranks has data of its own.
#include <algorithm>

#include "algorithms.hpp"

namespace weft::basic {
namespace {

/// Both ends know that a block is empty. Where sizes vary, most often are, and no message goes.
bool travels(const weft_buffer& block, Sizes sizes) {
  return sizes == Sizes::equal || size_of(block) != 0;
}

/// Bruck's algorithm: a block that is bound `n` ranks on makes one hop for each bit of `n`.
void alltoall_by_bruck(const Team& team, const Blocks& out, const Blocks& in) {
  Schedule& schedule = team.schedule;
  const Count block_size = size_of(in[0]);
  const weft_buffer held = schedule.scratch(team.size * block_size);
  const weft_buffer leaving = schedule.scratch(team.size / 2 * block_size);
  const weft_buffer arriving = schedule.scratch(team.size / 2 * block_size);
  const auto run = [&](const weft_buffer& blocks, int first, int count) {
    return slice(blocks, {first * block_size, (first + count) * block_size});
  };
  // Visits the runs of blocks that hop `bit`, and returns how many blocks they hold.
  const auto for_hopping = [&](int bit, auto visit) {
    int total = 0;
    for (int first = bit; first < team.size; first += 2 * bit) {
      const int count = std::min(bit, team.size - first);
      visit(run(held, first, count), total, count);
      total += count;
    }
    return total;
  };

  for (int distance = 0; distance < team.size; ++distance) {
    schedule.copy(out[team.after(team.me, distance)], run(held, distance, 1));
  }
  for (int bit = 1; bit < team.size; bit *= 2) {
    const int total = for_hopping(bit, [&](const weft_buffer& blocks, int at, int count) {
      schedule.copy(blocks, run(leaving, at, count));
    });
    team.exchange(team.after(team.me, bit), run(leaving, 0, total), team.after(team.me, -bit),
                  run(arriving, 0, total));
    for_hopping(bit, [&](const weft_buffer& blocks, int at, int count) {
      schedule.copy(run(arriving, at, count), blocks);
    });
  }
  for (int distance = 0; distance < team.size; ++distance) {
    schedule.copy(run(held, distance, 1), in[team.after(team.me, -distance)]);
  }
}

/// Ranks pair off, so that one block's worth of scratch is enough.
void alltoall_in_place(const Team& team, const Blocks& blocks, Sizes sizes) {
  Count largest = 0;
  for (int member = 0; member < team.size; ++member) {
    largest = std::max(largest, member != team.me ? size_of(blocks[member]) : 0);
  }
  const weft_buffer spare = team.schedule.scratch(largest);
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
  for (int distance = remote ? 0 : 1; distance < places; ++distance) {
    const int target = (others.me + distance) % places;
    const int source = (others.me - distance + places) % places;
    if (target < others.size && travels(out[target], sizes)) {
      others.send(target, out[target]);
    }
    if (source < others.size && travels(in[source], sizes)) {
      others.receive(source, in[source]);
    }
    if ((distance + 1) % others.tuning.window == 0) {
      others.schedule.wait();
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
