// The findings that blame no one.
#include "profile/findings/shared_waits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "profile/findings/blame.hpp"
#include "profile/findings/wording.hpp"

namespace weft::mpirun {
namespace {

/// If even the quickest member spent far longer than the calls can cost, every member waited.
bool all_waited_in(const Gathering& gathering, const JobSummary& job) {
  constexpr double slow_call_seconds = 1e-3;
  constexpr double slow_bytes_a_second = 50e6;
  const std::uint64_t calls = gathering.members.front().sums.count;
  double bytes = 0;
  for (const auto& [rank, origin, sums] : gathering.members) {
    if (!matters(gathering.least * job.ranks[rank].per_thread, job.ranks[rank], 0.25) ||
        sums.held() > 1.5 * gathering.least) {
      return false;
    }
    bytes += sums.bytes;
  }
  return gathering.holds_everyone && gathering.is_whole && gathering.members.size() > 1 &&
         calls > 1 &&
         gathering.least > 2 * (calls * slow_call_seconds + bytes / slow_bytes_a_second);
}

/// A rank's place in a chain of waits for peers.
struct Stage {
  /// Its longest such wait, or null.
  const Delay* delay = nullptr;
  /// The rank at which the chain starts; `Tally::none` if it is in none.
  int head = Tally::none;
  /// By the ranks before it.
  double computed = 0;

  double waited() const { return delay == nullptr ? 0 : delay->seconds; }
};

/// Waits must grow from a rank that hardly waited, so those that go round a ring form no chain.
std::vector<Stage> stages_of(const JobSummary& job, const JobDelays& delays) {
  std::vector<Stage> stages(job.ranks.size());
  std::vector<int> waiters;
  for (const int rank : job.present) {
    const auto longest = std::ranges::find(delays.of_rank[rank], nullptr, &Delay::gathering);
    if (longest != delays.of_rank[rank].end()) {
      stages[rank].delay = &*longest;
      waiters.push_back(rank);
    }
  }
  std::ranges::sort(waiters, {}, [&](int rank) { return stages[rank].waited(); });
  for (const int rank : waiters) {
    Stage& own = stages[rank];
    const int peer = own.delay->peers.front();
    const bool starts = stages[peer].waited() < 0.25 * own.waited();
    own.head = starts ? peer : stages[peer].head;
    own.computed = job.ranks[peer].computing + (starts ? 0 : stages[peer].computed);
  }
  return stages;
}

/// Whether the work before a stage explains its wait, and neither its data nor a late rank does.
bool waited_its_turn(int rank, const Stage& stage, const JobSummary& job, const JobDelays& delays) {
  constexpr double bytes_a_second = 1e9;
  if (stage.head == Tally::none || !matters(stage.waited(), job.ranks[rank]) ||
      stage.waited() > 1.5 * stage.computed) {
    return false;
  }
  double explained = 0;
  for (const Tally& tally : job.ranks[rank].profile->tallies) {
    explained += tally.party == 0 ? tally.bytes / bytes_a_second : 0;
  }
  for (const Blame& blame : blame_for(rank, job, delays)) {
    explained += blame.delay == stage.delay ? blame.seconds : 0;
  }
  return explained < 0.5 * stage.waited();
}

}  // namespace

void find_shared_waits(const JobSummary& job, const JobDelays& delays,
                       std::vector<Finding>& findings) {
  std::map<int, std::map<int, CallSums>> by_origin;
  for (const Gathering& gathering : delays.gatherings) {
    if (all_waited_in(gathering, job)) {
      for (const auto& [rank, origin, sums] : gathering.members) {
        by_origin[origin][rank].add(sums);
      }
    }
  }
  for (const auto& [origin, by_rank] : by_origin) {
    Finding finding{.kind = "no_one_late", .origin = origin};
    CallSums all;
    for (const auto& [number, sums] : by_rank) {
      const RankSummary& rank = job.ranks[number];
      finding.ranks.push_back(number);
      finding.share +=
          share_of(sums.seconds * rank.per_thread, rank.profile->seconds) / by_rank.size();
      all.add(sums);
    }
    finding.text = fmt::format("{} in {}, and no one rank is to blame",
                               spending_in_words(job, finding), job.in_words(origin));
    finding.detail =
        fmt::format("a call took {}, too long for its size: ranks are late in turn, or share cores",
                    time_in_words(share_of(all.seconds, all.count)));
    findings.push_back(std::move(finding));
  }
}

std::set<int> find_pipelines(const JobSummary& job, const JobDelays& delays,
                             std::vector<Finding>& findings) {
  const std::vector<Stage> stages = stages_of(job, delays);
  std::map<int, Finding> by_origin;
  std::map<int, std::set<int>> heads;
  std::set<int> members;
  for (const int rank : job.present) {
    if (const Stage& stage = stages[rank]; waited_its_turn(rank, stage, job, delays)) {
      Finding& finding = by_origin[stage.delay->origin];
      finding.ranks.push_back(rank);
      finding.share += share_of(stage.waited(), job.ranks[rank].profile->seconds);
      heads[stage.delay->origin].insert(stage.head);
      members.insert(stage.head);
    }
  }
  const std::set<int> all_heads = members;
  for (const int rank : job.present) {
    if (all_heads.contains(stages[rank].head)) {
      members.insert(rank);
    }
  }
  for (auto& [origin, finding] : by_origin) {
    finding.kind = "pipeline";
    finding.origin = origin;
    finding.share /= finding.ranks.size();
    finding.text = fmt::format("{} in {}, in a chain of waits that starts at {}",
                               spending_in_words(job, finding), job.in_words(origin),
                               listed_ranks({heads[origin].begin(), heads[origin].end()}));
    finding.detail = "the ranks work in turn: each waits while those before it compute";
    findings.push_back(std::move(finding));
  }
  return members;
}

}  // namespace weft::mpirun
