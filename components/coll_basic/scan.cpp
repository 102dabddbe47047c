// Inclusive and exclusive scans.
#include "algorithms.hpp"
#include "operands.hpp"

namespace weft::basic {
namespace {

/// Each round doubles the run of ranks, ending with this one, that `running` covers.
void scan_by_doubling(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                      Prefix prefix) {
  Schedule& schedule = team.schedule;
  const bool exclusive = prefix == Prefix::exclusive;
  const weft_buffer running = exclusive ? schedule.scratch_like(mine) : result;
  const weft_buffer earlier = schedule.scratch_like(mine);
  schedule.copy(mine, running);
  for (int distance = 1; distance < team.size; distance *= 2) {
    if (team.me + distance < team.size) {
      team.send(team.me + distance, running);
    }
    if (team.me < distance) {
      continue;
    }
    team.await(team.me - distance, earlier);
    schedule.reduce(earlier, running);
    if (exclusive && distance == 1) {
      schedule.copy(earlier, result);
    } else if (exclusive) {
      schedule.reduce(earlier, result);
    }
  }
  schedule.wait();
}

/// Segments flow down the ranks one behind another, so each rank handles each byte once.
void scan_by_chain(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                   Prefix prefix) {
  constexpr Count segment_size = Count{64} * 1024;
  Schedule& schedule = team.schedule;
  const bool exclusive = prefix == Prefix::exclusive;
  const Divisible operands(schedule, mine, exclusive && team.me == 0 ? nullptr : &result);
  const weft_buffer spare = schedule.scratch_like(operands.input);
  const Count segments = size_of(mine) / segment_size + 1;
  for (Count segment = 0; segment < segments; ++segment) {
    const Range range = Range{0, spare.count}.part(segment, segments);
    const weft_buffer running = slice(exclusive ? spare : operands.output, range);
    const weft_buffer earlier = slice(exclusive ? operands.output : spare, range);
    schedule.copy(slice(operands.input, range), running);
    if (team.me > 0) {
      team.await(team.me - 1, earlier);
      schedule.reduce(earlier, running);
    }
    if (team.me + 1 < team.size) {
      team.send(team.me + 1, running);
    }
  }
  schedule.wait();
  operands.deliver();
}

}  // namespace

void scan(const Team& team, const weft_buffer& mine, const weft_buffer& result, Prefix prefix) {
  if (team.tuning.scan.large(size_of(mine))) {
    scan_by_chain(team, mine, result, prefix);
  } else {
    scan_by_doubling(team, mine, result, prefix);
  }
}

}  // namespace weft::basic
