// The rule is never to end a correct job, so any doubt counts against a deadlock.
#include "observe/verdict.hpp"

#include <algorithm>
#include <unordered_set>

namespace weft {
namespace {

bool has_ended(const JobSnapshot& job) {
  return std::ranges::none_of(job.ranks, &RankSnapshot::running);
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
/// job have had all its frames, and then leave them out of their counts.
std::vector<const Standstill*> standstills_of(Jobs jobs) {
  std::vector<const Standstill*> all;
  std::uint64_t on_their_way = 0;
  for (const JobSnapshot& job : jobs) {
    if (has_ended(job)) {
      continue;
    }
    for (const RankSnapshot& rank : job.ranks) {
      if (!rank.running && rank.stage == RankSnapshot::Stage::finalized) {
        continue;
      }
      if (!rank.running || !rank.standstill || rank.standstill->open_ended ||
          !is_connected_only_to(jobs, *rank.standstill)) {
        return {};
      }
      on_their_way += rank.standstill->frames_sent - rank.standstill->frames_received;
      all.push_back(&*rank.standstill);
    }
  }
  return on_their_way == 0 ? all : std::vector<const Standstill*>();
}

std::span<const WaitRecord> waits_of(const RankSnapshot& rank) {
  const bool waits = rank.running && rank.stage == RankSnapshot::Stage::in_mpi && rank.standstill;
  return waits ? rank.standstill->waits.kept() : std::span<const WaitRecord>();
}

/// Whether the rank is missing from a call of the whole job. Of a nonblocking collective, that is
/// known only once the rank is finalizing.
bool is_missing_from(const WaitRecord& call, const RankSnapshot& rank) {
  if (call.nonblocking) {
    return std::ranges::any_of(waits_of(rank), [](const WaitRecord& own) {
      return own.needs_whole_job && own.object.kind == ObjectRecord::Kind::none;
    });
  }
  return std::ranges::none_of(waits_of(rank), [&](const WaitRecord& own) {
    return own.call.view() == call.call.view() && own.kind == call.kind &&
           own.object.id == call.object.id;
  });
}

/// The rank without which the wait cannot end, if there is one. A call of the whole job that names
/// no peer waits for the first rank that is missing from it.
std::optional<RankOfJob> awaited_in(const WaitRecord& wait, const JobSnapshot& home, Jobs jobs) {
  if (wait.other_peers_suffice || wait.unready_partitions != 0) {
    return std::nullopt;
  }
  const JobSnapshot* job = wait.peer.other_job == 0 ? &home : find_job(jobs, wait.peer.other_job);
  if (job == nullptr) {
    return std::nullopt;
  }
  std::ptrdiff_t rank = wait.peer.rank;
  if (wait.needs_whole_job && rank == ProcessRecord::nobody) {
    const auto is_missing = [&](const RankSnapshot& each) { return is_missing_from(wait, each); };
    rank = std::ranges::find_if(job->ranks, is_missing) - job->ranks.begin();
  }
  if (rank < 0 || rank >= std::ssize(job->ranks)) {
    return std::nullopt;
  }
  return RankOfJob{job, static_cast<int>(rank)};
}

/// A rank with a pending connection waits for its btl, behind which lie frames that others need.
std::optional<RankOfJob> awaited_by(RankOfJob waiter, Jobs jobs) {
  const RankSnapshot& rank = waiter.job->ranks[waiter.rank];
  if (rank.standstill && !rank.standstill->pending_connections.kept().empty()) {
    return std::nullopt;
  }
  for (const WaitRecord& wait : waits_of(rank)) {
    if (const std::optional<RankOfJob> awaited = awaited_in(wait, *waiter.job, jobs)) {
      return awaited;
    }
  }
  return std::nullopt;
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

std::vector<Cycle> find_cycles(Jobs jobs) {
  std::vector<Cycle> cycles;
  std::unordered_set<const RankSnapshot*> seen;
  for (const JobSnapshot& job : jobs) {
    for (int start = 0; start < std::ssize(job.ranks); ++start) {
      std::vector<RankOfJob> path;
      std::optional<RankOfJob> next = RankOfJob{&job, start};
      while (next && seen.insert(&next->job->ranks[next->rank]).second) {
        path.push_back(*next);
        next = awaited_by(*next, jobs);
      }
      if (const auto first = std::find(path.begin(), path.end(), next); first != path.end()) {
        cycles.emplace_back(first, path.end());
        break;
      }
    }
  }
  return cycles;
}

}  // namespace weft
