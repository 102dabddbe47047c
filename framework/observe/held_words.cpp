// Telling a deadlock that `mpi_check` has brought about from an ordinary one.
#include "observe/held_words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft {
namespace {

bool any_rank_has(Jobs jobs, bool Standstill::*held) {
  return std::ranges::any_of(jobs, [&](const JobSnapshot& job) {
    return std::ranges::any_of(job.ranks, [&](const RankSnapshot& rank) {
      return rank.running && rank.standstill && *rank.standstill.*held;
    });
  });
}

}  // namespace

std::string deadlock_headline(Jobs jobs) {
  const bool sends = any_rank_has(jobs, &Standstill::held_send);
  const bool collectives = any_rank_has(jobs, &Standstill::held_collective);
  if (!sends && !collectives) {
    return "deadlock: every rank waits in MPI, and nothing can wake any of them";
  }
  return fmt::format(
      "mpi_check: the program {}\n  the check has {}, and the ranks then deadlock; if the program "
      "fails without it too, {}\n  what to do: {}{}",
      sends ? reliance_on_sends : reliance_on_collectives,
      sends ? "each standard send wait for its receive" : "each collective call wait for all ranks",
      sends ? "a message is never received" : "a rank never makes the call",
      sends ? remedy_for_sends : remedy_for_collectives,
      sends && collectives ? fmt::format("; and {}", remedy_for_collectives) : "");
}

}  // namespace weft
