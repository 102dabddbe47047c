// Inclusive and exclusive scans.
#include <bit>

#include "algorithms.hpp"
#include "operands.hpp"

namespace weft::basic {
namespace {

constexpr Count segment_size = Count{64} * 1024;

/// Each round doubles the run of ranks, ending with this one, that `running` covers.
void scan_by_doubling(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                      Prefix prefix) {
  Schedule& schedule = team.schedule;
  const bool exclusive = prefix == Prefix::exclusive;
  const bool accumulates = team.me > 0 && (!exclusive || team.me + 1 < team.size);
  const weft_buffer running = !accumulates ? mine
                              : exclusive  ? schedule.scratch.like(mine)
                                           : result;
  const weft_buffer spare = team.me > (exclusive ? 1 : 0) ? schedule.scratch.like(mine) : mine;
  schedule.copy(mine, running);
  for (int distance = 1; distance < team.size; distance *= 2) {
    if (team.me + distance < team.size) {
      team.send(team.me + distance, running);
    }
    if (team.me < distance) {
      continue;
    }
    const weft_buffer& earlier = exclusive && distance == 1 ? result : spare;
    team.await(team.me - distance, earlier);
    if (accumulates) {
      schedule.reduce(earlier, running);
    }
    if (exclusive && distance > 1) {
      schedule.reduce(earlier, result);
    }
  }
  if (team.me == 0 && !exclusive) {
    schedule.copy(mine, result);
  }
  schedule.wait();
}

/// Segments flow down the ranks one behind another, so each rank handles each byte once.
void scan_by_chain(const Team& team, const weft_buffer& mine, const weft_buffer& result,
                   Prefix prefix) {
  Schedule& schedule = team.schedule;
  const bool exclusive = prefix == Prefix::exclusive;
  const bool passes_on = team.me + 1 < team.size;
  const Divisible operands(schedule, mine, exclusive && team.me == 0 ? nullptr : &result);
  const weft_buffer spare = schedule.scratch.like(operands.input);
  const Count segments = size_of(mine) / segment_size + 1;
  for (Count segment = 0; segment < segments; ++segment) {
    const Range range = Range{0, spare.count}.part(segment, segments);
    const weft_buffer own = slice(operands.input, range);
    const bool accumulates = !exclusive || (team.me > 0 && passes_on);
    const weft_buffer running =
        accumulates ? slice(exclusive ? spare : operands.output, range) : own;
    // An inclusive scan is done with each segment before the next comes, so all land in one place.
    const weft_buffer earlier =
        exclusive ? slice(operands.output, range) : slice(spare, {0, range.size()});
    schedule.copy(own, running);
    if (team.me > 0) {
      team.await(team.me - 1, earlier);
    }
    if (team.me > 0 && accumulates) {
      schedule.reduce(earlier, running);
    }
    if (passes_on) {
      team.send(team.me + 1, running);
    }
  }
  schedule.wait();
  operands.deliver();
}

/// The first segment takes a round for each rank, and doubling moves all the data in each of its
/// few rounds.
bool chain_is_too_long(const Team& team, Count bytes) {
  const auto rounds = static_cast<Count>(std::bit_width(static_cast<unsigned>(team.size - 1)));
  return team.tuning.scan.automatic() && (bytes / segment_size + 1) * rounds < team.size - 1;
}

}  // namespace

void scan(const Team& team, const weft_buffer& mine, const weft_buffer& result, Prefix prefix) {
  if (team.tuning.scan.large(size_of(mine)) && !chain_is_too_long(team, size_of(mine))) {
    scan_by_chain(team, mine, result, prefix);
  } else {
    scan_by_doubling(team, mine, result, prefix);
  }
}

}  // namespace weft::basic
