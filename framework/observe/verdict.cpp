// The rule is never to end a correct job, so any doubt counts against a deadlock.
#include "observe/verdict.hpp"

#include <algorithm>
#include <vector>

namespace weft {
namespace {

bool has_ended(const JobSnapshot& job) {
  return std::ranges::none_of(job.ranks, &RankSnapshot::running);
}

bool has_left(const RankSnapshot& rank) {
  return !rank.running && rank.stage == RankSnapshot::Stage::finalized;
}

/// Word of a death or an end is no frame, so the counts do not show that it is on its way.
bool may_yet_hear(Jobs jobs, const JobSnapshot& own, const Standstill& standstill) {
  const auto has_lost_a_rank = [&](const JobSnapshot& job) {
    return &job != &own && std::ranges::any_of(job.ranks, has_left);
  };
  return standstill.deaths_heard != own.deaths_told ||
         (standstill.awaits_end_in_other_job && std::ranges::any_of(jobs, has_lost_a_rank));
}

bool is_connected_only_to(Jobs jobs, const Standstill& standstill) {
  const auto is_watched = [&](std::uint64_t id) {
    return std::ranges::any_of(
        jobs, [&](const JobSnapshot& job) { return job.id == id && !has_ended(job); });
  };
  return standstill.other_jobs.left_out() == 0 &&
         std::ranges::all_of(standstill.other_jobs.kept(), is_watched);
}

/// Every rank's standstill, or none if anything may still happen. Only a rank that waits proves
/// anything, since one that has finalized may start a session. Before one ends, the ranks of its
/// job have had all its frames, and then leave them out of their counts, as they do those of a dead
/// rank once they have heard of it.
std::vector<const Standstill*> standstills_of(Jobs jobs) {
  std::vector<const Standstill*> all;
  std::uint64_t on_their_way = 0;
  for (const JobSnapshot& job : jobs) {
    if (has_ended(job)) {
      continue;
    }
    for (const RankSnapshot& rank : job.ranks) {
      if (has_left(rank) || rank.stage == RankSnapshot::Stage::dead) {
        continue;
      }
      if (!rank.running || !rank.standstill || rank.standstill->open_ended ||
          !is_connected_only_to(jobs, *rank.standstill) ||
          may_yet_hear(jobs, job, *rank.standstill)) {
        return {};
      }
      on_their_way += rank.standstill->frames_sent - rank.standstill->frames_received;
      all.push_back(&*rank.standstill);
    }
  }
  return on_their_way == 0 ? all : std::vector<const Standstill*>();
}

}  // namespace

Verdict judge(Jobs earlier, Jobs later) {
  const std::vector<const Standstill*> before = standstills_of(earlier);
  const std::vector<const Standstill*> after = standstills_of(later);
  const auto unchanged = [](const Standstill* first, const Standstill* second) {
    return first->number == second->number && first->frames_sent == second->frames_sent &&
           first->frames_received == second->frames_received;
  };
  if (after.empty() || !std::ranges::equal(before, after, unchanged)) {
    return Verdict::moving;
  }
  // Two beats enclose a whole look for work by each thread. A stopped or starved one has none.
  const auto has_looked = [](const Standstill* first, const Standstill* second) {
    return second->heartbeat >= first->heartbeat + 2;
  };
  return std::ranges::equal(before, after, has_looked) ? Verdict::deadlock : Verdict::undecided;
}

}  // namespace weft
