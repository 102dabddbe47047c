// The findings that blame no one.
#include "profile/findings/shared_waits.hpp"

#include <fmt/core.h>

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

}  // namespace weft::mpirun
