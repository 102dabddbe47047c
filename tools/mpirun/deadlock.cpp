// Snapshots of the boards, and the picture of who waits for whom.
#include "deadlock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <weft/naming.hpp>

#include "support/text.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t most_lines = 40;

bool is_in_mpi(const Rank& rank) {
  return rank.running && rank.stage == Rank::Stage::in_mpi;
}

bool has_ended(Job& job) {
  for (int index = 0; index < job.size(); ++index) {
    if (job.rank(index).running) {
      return false;
    }
  }
  return true;
}

/// Every rank's standstill, or none if anything may still happen. Only a rank that waits proves
/// anything, since one that has finalized may start a session. Before one ends, the ranks of its
/// job have had all its frames, and then leave them out of their counts.
std::vector<Standstill> take_snapshot(std::list<Job>& jobs) {
  const auto is_watched = [&](std::uint64_t id) {
    return id == 0 || std::any_of(jobs.begin(), jobs.end(), [&](Job& job) {
             return stable_hash(job.name_space()) == id && !has_ended(job);
           });
  };
  std::vector<Standstill> snapshot;
  std::uint64_t on_their_way = 0;
  for (Job& job : jobs) {
    if (has_ended(job)) {
      continue;
    }
    for (int index = 0; index < job.size(); ++index) {
      if (!job.rank(index).running && job.rank(index).stage == Rank::Stage::finalized) {
        continue;
      }
      const std::optional<Standstill> found = job.board().standstill(index);
      if (!job.rank(index).running || !found || found->open_ended ||
          !std::all_of(found->other_jobs.begin(), found->other_jobs.end(), is_watched)) {
        return {};
      }
      on_their_way += found->frames_sent - found->frames_received;
      snapshot.push_back(*found);
    }
  }
  return on_their_way == 0 ? snapshot : std::vector<Standstill>();
}

/// "rank 3", or "each of ranks 0-2,5".
std::string name_ranks(const std::vector<int>& ranks, const Job& job) {
  Names ranges;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto last =
        std::adjacent_find(first, ranks.end(), [](int one, int next) { return next != one + 1; });
    const int end = last != ranks.end() ? *last : ranks.back();
    ranges.push_back(*first == end ? std::to_string(end) : fmt::format("{}-{}", *first, end));
    first = last != ranks.end() ? last + 1 : last;
  }
  return fmt::format("{} {}{}", ranks.size() == 1 ? "rank" : "each of ranks", joined(ranges, ","),
                     job.label());
}

/// A rank in a collective call waits for the first rank that is doing something else.
int awaited_by(const std::vector<std::optional<Standstill>>& ranks, int rank) {
  const Standstill& own = *ranks[rank];
  if (own.awaited != Standstill::everybody) {
    return own.awaited;
  }
  return std::find_if(ranks.begin(), ranks.end(),
                      [&](const auto& other) { return !other || other->waiting != own.waiting; }) -
         ranks.begin();
}

std::string find_cycle(const std::vector<std::optional<Standstill>>& ranks) {
  std::vector<bool> seen(ranks.size());
  for (int start = 0; start < std::ssize(ranks); ++start) {
    std::vector<int> path;
    int next = start;
    for (; next >= 0 && next < std::ssize(ranks) && ranks[next] && !seen[next];
         next = awaited_by(ranks, next)) {
      seen[next] = true;
      path.push_back(next);
    }
    if (const auto first = std::find(path.begin(), path.end(), next); first != path.end()) {
      return fmt::format("{} -> {}", fmt::join(first, path.end(), " -> "), next);
    }
  }
  return {};
}

void describe_job(Job& job, Names& lines, Names& cycles) {
  std::vector<std::optional<Standstill>> ranks(job.size());
  std::map<std::string, std::vector<int>> ranks_by_state;
  std::map<std::string, std::vector<int>> ranks_by_unmatched;
  std::vector<int> finalized;
  for (int index = 0; index < job.size(); ++index) {
    if (!is_in_mpi(job.rank(index))) {
      if (job.rank(index).stage == Rank::Stage::finalized) {
        finalized.push_back(index);
      }
      continue;
    }
    ranks[index] = job.board().standstill(index);
    ranks_by_state[ranks[index] ? ranks[index]->waiting.data() : "is not blocked in MPI"].push_back(
        index);
    if (ranks[index] && ranks[index]->unmatched[0] != '\0') {
      ranks_by_unmatched[fmt::format("holds unmatched messages: {}",
                                     ranks[index]->unmatched.data())]
          .push_back(index);
    }
  }
  if (!ranks_by_state.empty() && !finalized.empty()) {
    ranks_by_state["has finalized"] = finalized;
  }
  for (const auto* groups : {&ranks_by_state, &ranks_by_unmatched}) {
    std::map<int, std::string> by_first_rank;
    for (const auto& [state, members] : *groups) {
      by_first_rank[members.front()] = name_ranks(members, job) + " " + state;
    }
    std::size_t shown = 0;
    for (const auto& [rank, line] : by_first_rank) {
      if (shown++ == most_lines) {
        lines.push_back(fmt::format("and {} more such lines", groups->size() - most_lines));
        break;
      }
      lines.push_back(line);
    }
  }
  if (const std::string cycle = find_cycle(ranks); !cycle.empty()) {
    cycles.push_back(fmt::format("the cycle of ranks{}: {}", job.label(), cycle));
  }
}

}  // namespace

bool DeadlockWatch::finds_deadlock(std::list<Job>& jobs) {
  const std::vector<Standstill> now = take_snapshot(jobs);
  const auto unchanged = [](const Standstill& before, const Standstill& after) {
    return before.number == after.number && before.frames_sent == after.frames_sent &&
           before.frames_received == after.frames_received;
  };
  if (now.empty() ||
      !std::equal(earlier_.begin(), earlier_.end(), now.begin(), now.end(), unchanged)) {
    earlier_ = now;
    reported_ = false;
    return false;
  }
  // Two beats enclose a whole look for work by each thread. A stopped or starved one has none.
  const auto has_looked = [](const Standstill& before, const Standstill& after) {
    return after.heartbeat >= before.heartbeat + 2;
  };
  return std::equal(earlier_.begin(), earlier_.end(), now.begin(), has_looked) &&
         !std::exchange(reported_, true);
}

std::string describe_waits(std::list<Job>& jobs) {
  Names lines;
  Names cycles;
  for (Job& job : jobs) {
    describe_job(job, lines, cycles);
  }
  lines.insert(lines.end(), cycles.begin(), cycles.end());
  return lines.empty() ? "" : "\n  " + joined(lines, "\n  ");
}

}  // namespace weft::mpirun
