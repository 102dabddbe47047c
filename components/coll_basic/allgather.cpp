// Allgather, for blocks of any sizes.
#include <algorithm>

#include "algorithms.hpp"

namespace weft::basic {
namespace {

void allgather_directly(const Team& team, const weft_buffer& mine, const Blocks& all) {
  for (int distance = 1; distance < team.size; ++distance) {
    const int source = team.after(team.me, -distance);
    team.send(team.after(team.me, distance), mine);
    team.receive(source, all[source]);
  }
  team.schedule.copy(mine, all[team.me]);
  team.schedule.wait();
}

/// Bruck's algorithm: each rank collects the blocks from its own onwards, twice as many each round.
void allgather_by_bruck(const Team& team, const weft_buffer& mine, const Blocks& all) {
  Schedule& schedule = team.schedule;
  std::vector<Count> offsets(team.size + 1);
  for (int place = 0; place < team.size; ++place) {
    offsets[place + 1] = offsets[place] + size_of(all[team.after(team.me, place)]);
  }
  const weft_buffer packed = schedule.scratch(offsets.back());
  const auto run = [&](int first, int count) {
    return slice(packed, {offsets[first], offsets[first + count]});
  };

  schedule.copy(mine, run(0, 1));
  for (int held = 1; held < team.size; held *= 2) {
    const int count = std::min(held, team.size - held);
    team.exchange(team.after(team.me, -held), run(0, count), team.after(team.me, held),
                  run(held, count));
  }
  for (int place = 0; place < team.size; ++place) {
    schedule.copy(run(place, 1), all[team.after(team.me, place)]);
  }
}

}  // namespace

void circulate(const Team& team, const Blocks& all, int complete) {
  const int next = team.after(team.me, 1);
  for (int round = 0; round + 1 < team.size; ++round) {
    if (next != complete) {
      team.send(next, all[team.after(team.me, -round)]);
    }
    if (team.me != complete) {
      team.receive(team.after(team.me, -1), all[team.after(team.me, -round - 1)]);
    }
    team.schedule.wait();
  }
}

void allgather(const Team& team, const weft_buffer& mine, const Blocks& all) {
  if (team.tuning.few(team.tuning.allgather, team.size)) {
    allgather_directly(team, mine, all);
  } else if (team.tuning.allgather.large(all.total_size(team.size) / team.size)) {
    team.schedule.copy(mine, all[team.me]);
    circulate(team, all);
  } else {
    allgather_by_bruck(team, mine, all);
  }
}

}  // namespace weft::basic
