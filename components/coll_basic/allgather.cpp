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
  // The bytes in the blocks of so many ranks, from this one on.
  const auto offset = [&](int places) {
    const int end = team.me + places;
    return all.size_in({team.me, std::min(end, team.size)}) +
           all.size_in({0, std::max(end - team.size, 0)});
  };
  const weft_buffer packed = schedule.scratch.bytes(offset(team.size));
  schedule.copy(mine, slice(packed, {0, offset(1)}));
  for (int held = 1; held < team.size; held *= 2) {
    const int count = std::min(held, team.size - held);
    team.exchange(team.after(team.me, -held), slice(packed, {0, offset(count)}),
                  team.after(team.me, held), slice(packed, {offset(held), offset(held + count)}));
  }
  Range bytes;
  for (int place = 0; place < team.size; ++place) {
    const weft_buffer block = all[team.after(team.me, place)];
    bytes = {bytes.end, bytes.end + size_of(block)};
    schedule.copy(slice(packed, bytes), block);
  }
}

}  // namespace

void allgather(const Team& team, const weft_buffer& mine, const Blocks& all) {
  if (team.tuning.few(team.tuning.allgather, team.size)) {
    allgather_directly(team, mine, all);
  } else if (team.tuning.allgather.large(all.size_in({0, team.size}) / team.size)) {
    team.schedule.copy(mine, all[team.me]);
    circulate(team, [&](int member) { return all[member]; });
  } else {
    allgather_by_bruck(team, mine, all);
  }
}

}  // namespace weft::basic
