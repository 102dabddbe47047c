// A rank is blamed only for a wait that cannot end without it.
#include "observe/report/blame.hpp"

#include <algorithm>

namespace weft {
namespace {

using Ranks = std::vector<RankOfJob>;

std::uint64_t job_of(const ProcessRecord& process, RankOfJob speaker) {
  return process.other_job != 0 ? process.other_job : speaker.job->id;
}

bool is_waiting(const ThreadRecord& thread) {
  return thread.activity == ThreadRecord::Activity::waits;
}

std::span<const ThreadRecord> threads_of(const RankSnapshot& rank) {
  return rank.statement ? rank.statement->threads : std::span<const ThreadRecord>();
}

/// Whether the rank is missing from a call of the whole job. Of a nonblocking collective, that is
/// known only once the rank is finalizing.
bool is_missing_from(const ThreadRecord& caller, const WaitRecord& call, const RankSnapshot& rank) {
  // A call on a window or a file has steps of many kinds.
  const bool has_steps = call.object.kind >= ObjectRecord::Kind::window;
  for (const ThreadRecord& thread : threads_of(rank)) {
    const bool same_call = thread.call.view() == caller.call.view();
    if (same_call && has_steps && thread.object.id == call.object.id) {
      return false;
    }
    for (const WaitRecord& own : thread.awaited.kept) {
      if (call.nonblocking && own.needs_whole_job && own.object.kind == ObjectRecord::Kind::none) {
        return true;
      }
      if (!call.nonblocking && same_call && own.kind == call.kind &&
          own.object.id == call.object.id) {
        return false;
      }
    }
  }
  return !call.nonblocking;
}

/// Whether it is a wait for any of several requests, which different ranks could end.
bool has_choice(const ThreadRecord& thread) {
  const std::vector<Batch>& all = thread.awaited.kept;
  const auto is_another_way = [&](const Batch& each) {
    return each.peer.rank < 0 || each.peer != all.front().peer ||
           each.last_rank != each.peer.rank || each.unready_partitions != 0;
  };
  const bool has_several = all.size() > 1 || (all.size() == 1 && all.front().count > 1);
  return thread.any_suffices && (thread.awaited.left_out != 0 ||
                                 (has_several && std::ranges::any_of(all, is_another_way)));
}

class CycleSearch {
 public:
  explicit CycleSearch(Jobs jobs) : jobs_(jobs), locks_(jobs) {}

  /// Empty if no new cycle can be reached from there.
  Cycle from(RankOfJob start) {
    enter(start);
    while (!path_.empty()) {
      if (untried_.back().empty()) {
        path_.pop_back();
        untried_.pop_back();
        continue;
      }
      const RankOfJob next = untried_.back().back();
      untried_.back().pop_back();
      const auto seen = depths_.find(&next.snapshot());
      if (seen == depths_.end()) {
        enter(next);
      } else if (seen->second < std::ssize(path_) && path_[seen->second] == next) {
        Cycle cycle(path_.begin() + seen->second, path_.end());
        path_.clear();
        untried_.clear();
        return cycle;
      }
    }
    return {};
  }

 private:
  void enter(RankOfJob rank) {
    if (depths_.try_emplace(&rank.snapshot(), std::ssize(path_)).second) {
      path_.push_back(rank);
      std::ranges::reverse(untried_.emplace_back(awaited_by(rank)));
    }
  }

  /// A rank with a pending connection waits for its btl, behind which lie frames that others need.
  Ranks awaited_by(RankOfJob waiter) const {
    const RankSnapshot& rank = waiter.snapshot();
    Ranks awaited;
    if (!rank.standstill || !rank.statement || !rank.statement->pending_connections.empty()) {
      return awaited;
    }
    for (const ThreadRecord& thread : rank.statement->threads) {
      if (is_waiting(thread) && !has_choice(thread)) {
        for (const Batch& wait : thread.awaited.kept) {
          add_awaited(thread, wait, waiter, awaited);
        }
      }
    }
    return awaited;
  }

  /// A call of the whole job that names no peer waits for the first rank that is missing from it.
  void add_awaited(const ThreadRecord& thread, const Batch& wait, RankOfJob waiter,
                   Ranks& awaited) const {
    if (wait.kind == WaitRecord::Kind::lock) {
      if (const Locks::Obstacle obstacle = locks_.obstacle_to(wait, waiter);
          obstacle.kind != Locks::Obstacle::Kind::being_taken) {
        awaited.insert(awaited.end(), obstacle.ranks.begin(), obstacle.ranks.end());
      }
      return;
    }
    const JobSnapshot* job =
        wait.peer.other_job == 0 ? waiter.job : find_job(jobs_, wait.peer.other_job);
    if (job == nullptr || wait.unready_partitions != 0) {
      return;
    }
    std::ptrdiff_t rank = wait.peer.rank;
    if (wait.needs_whole_job && rank == ProcessRecord::nobody) {
      const auto is_missing = [&](const RankSnapshot& each) {
        return is_missing_from(thread, wait, each);
      };
      rank = std::ranges::find_if(job->ranks, is_missing) - job->ranks.begin();
    }
    if (rank >= 0 && rank < std::ssize(job->ranks)) {
      awaited.push_back({job, static_cast<int>(rank)});
    }
  }

  Jobs jobs_;
  Locks locks_;
  Ranks path_;
  /// For each rank on the path, those that it waits for, with the next to try at the end.
  std::vector<Ranks> untried_;
  /// Where on the path each rank was put.
  std::unordered_map<const RankSnapshot*, std::ptrdiff_t> depths_;
};

}  // namespace

Locks::Locks(Jobs jobs) {
  for (const JobSnapshot& job : jobs) {
    for (int rank = 0; rank < std::ssize(job.ranks); ++rank) {
      const auto note = [&](const Batches& list, bool held) {
        for (const Batch& each : list.kept) {
          if (each.kind == WaitRecord::Kind::lock) {
            claims_[each.object.id].push_back({{&job, rank}, &each, held});
          }
        }
      };
      if (const std::optional<Statement>& statement = job.ranks[rank].statement) {
        note(statement->locks, true);
        for (const ThreadRecord& thread : statement->threads) {
          note(thread.awaited, false);
        }
      }
    }
  }
}

Locks::Obstacle Locks::obstacle_to(const Batch& wanted, RankOfJob waiter) const {
  using Kind = Obstacle::Kind;
  const auto is_of_all = [](const Batch& lock) { return lock.peer.rank == ProcessRecord::anybody; };
  const auto hindrance = [&](const Claim& claim) {
    const Batch& lock = *claim.lock;
    // A batch with gaps in its peers does not say which of them it has.
    const bool has_target = job_of(lock.peer, claim.rank) == job_of(wanted.peer, waiter) &&
                            wanted.peer.rank >= lock.peer.rank &&
                            wanted.peer.rank <= lock.last_rank &&
                            lock.count > std::int64_t{lock.last_rank} - lock.peer.rank;
    if (claim.rank == waiter || !(is_of_all(lock) || is_of_all(wanted) || has_target) ||
        !(lock.exclusive || wanted.exclusive)) {
      return Kind::unknown;
    }
    if (claim.held) {
      return lock.exclusive ? Kind::held_exclusively : Kind::held_shared;
    }
    return !wanted.exclusive ? Kind::wanted_exclusively
           : is_of_all(lock) ? Kind::being_taken
                             : Kind::unknown;
  };
  Obstacle obstacle;
  const auto claims = claims_.find(wanted.object.id);
  for (const Claim& claim : claims != claims_.end() ? claims->second : std::span<const Claim>()) {
    const Kind kind = hindrance(claim);
    if (kind != Kind::unknown && (obstacle.kind == Kind::unknown || kind < obstacle.kind)) {
      obstacle = {kind, {claim.rank}};
    } else if (kind != Kind::unknown && kind == obstacle.kind &&
               obstacle.ranks.back() != claim.rank) {
      obstacle.ranks.push_back(claim.rank);
    }
  }
  return obstacle;
}

std::vector<Cycle> find_cycles(Jobs jobs) {
  std::vector<Cycle> cycles;
  CycleSearch search(jobs);
  for (const JobSnapshot& job : jobs) {
    for (int start = 0; start < std::ssize(job.ranks); ++start) {
      if (Cycle cycle = search.from({&job, start}); !cycle.empty()) {
        cycles.push_back(std::move(cycle));
        break;
      }
    }
  }
  return cycles;
}

}  // namespace weft
