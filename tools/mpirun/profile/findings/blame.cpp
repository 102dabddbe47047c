// From a rank's delays to the ranks that are at fault. Time in a call is no proof of waiting, so a
// rank is blamed only as far as its own profile shows what kept it.
#include "profile/findings/blame.hpp"

#include <algorithm>
#include <optional>

namespace weft::mpirun {
namespace {

/// It bounds the search where every rank waits for every other.
constexpr std::size_t most_ways_onward = 8;
/// A rank that is this late, against the latest, is named with it.
constexpr double nearly_as_late = 0.6;

/// Finds the ranks at fault for the delays of one rank.
class Inquiry {
 public:
  Inquiry(int waiter, const JobSummary& job, const JobDelays& delays)
      : waiter_(waiter), job_(job), delays_(delays), charged_(job.ranks.size()) {}

  std::optional<Blame> judge(const Delay& delay) {
    Blame blame = before_the_call(delay);
    if (blame.late_ranks.empty()) {
      blame = along_the_chain(delay);
    }
    if (delay.gathering != nullptr && delay.gathering->holds_everyone &&
        blame.seconds < 0.5 * delay.seconds && delay.gathering->is_whole &&
        matters(delay.seconds, job_.ranks[waiter_], 0.2)) {
      blame = {&delay, delay.seconds, delay.gathering->quickest, Blame::Ground::came_last};
      std::erase(blame.late_ranks, waiter_);
    }
    for (const int rank : blame.late_ranks) {
      charged_[rank] += blame.seconds;
    }
    return blame.late_ranks.empty() ? std::nullopt : std::optional(std::move(blame));
  }

 private:
  /// A rank that came much later than the waiter was held is not what it waited for: in a
  /// broadcast, only the root is needed.
  Blame before_the_call(const Delay& delay) const {
    Blame blame{&delay, delay.seconds, {}, Blame::Ground::came_late};
    if (delay.gathering == nullptr) {
      return blame;
    }
    const CallSums& own = delay.gathering->member(waiter_)->sums;
    const double waited = own.held() - delay.gathering->least;
    for (const int rank : delay.suspects()) {
      const double later =
          delay.gathering->member(rank)->sums.computed_before - own.computed_before;
      if (later >= nearly_as_late * waited && later <= 1.5 * waited) {
        blame.late_ranks.push_back(rank);
      }
    }
    return blame;
  }

  Blame along_the_chain(const Delay& delay) const {
    Blame blame{&delay, 0, {}, Blame::Ground::computed_longer};
    const std::vector<int> reached = reached_from(delay);
    double most = 0;
    for (const int rank : reached) {
      most = std::max(most, lateness(rank));
    }
    if (most < 0.25 * delay.seconds) {
      return blame;
    }
    blame.seconds = std::min(most, delay.seconds);
    std::ranges::copy_if(reached, std::back_inserter(blame.late_ranks),
                         [&](int rank) { return lateness(rank) >= nearly_as_late * most; });
    return blame;
  }

  /// The delay's suspects, those that they waited for in turn, and so on. A chain ends at a rank
  /// whose own computing explains the delay.
  std::vector<int> reached_from(const Delay& delay) const {
    std::vector<bool> seen(job_.ranks.size());
    std::vector<bool> gathering_seen(delays_.gatherings.size());
    std::vector<int> reached;
    const auto reach = [&](std::span<const int> ranks) {
      for (const int rank : ranks) {
        if (!seen[rank] && rank != waiter_) {
          seen[rank] = true;
          reached.push_back(rank);
        }
      }
    };
    reach(delay.suspects());
    for (std::size_t next = 0; next < reached.size();) {
      const int rank = reached[next++];
      if (lateness(rank) >= 0.75 * delay.seconds) {
        continue;
      }
      for (const Delay& onward : delays_.of_rank[rank]) {
        if (onward.seconds < 0.2 * delay.seconds) {
          break;
        }
        if (onward.gathering == nullptr) {
          reach(onward.suspects().first(std::min(onward.peers.size(), most_ways_onward)));
        } else if (const auto index = onward.gathering - delays_.gatherings.data();
                   !gathering_seen[index] && !waited_alongside(onward, rank)) {
          gathering_seen[index] = true;
          reach(onward.suspects());
        }
      }
    }
    return reached;
  }

  /// What both waited for together cannot have made one late for the other.
  bool waited_alongside(const Delay& delay, int rank) const {
    const Gathering& gathering = *delay.gathering;
    const Gathering::Member* own = gathering.member(waiter_);
    return own != nullptr && own->sums.held() - gathering.least >=
                                 0.8 * (gathering.member(rank)->sums.held() - gathering.least);
  }

  /// How much longer a rank computed than the waiter, less what it has been blamed for already.
  double lateness(int rank) const {
    return job_.ranks[rank].computing - job_.ranks[waiter_].computing - charged_[rank];
  }

  int waiter_;
  const JobSummary& job_;
  const JobDelays& delays_;
  std::vector<double> charged_;
};

}  // namespace

std::vector<Blame> blame_for(int waiter, const JobSummary& job, const JobDelays& delays) {
  Inquiry inquiry(waiter, job, delays);
  std::vector<Blame> blames;
  // Collective calls go first, since their delays are the more certain.
  for (const bool collective : {true, false}) {
    for (const Delay& delay : delays.of_rank[waiter]) {
      if ((delay.gathering != nullptr) != collective) {
        continue;
      }
      if (std::optional<Blame> blame = inquiry.judge(delay)) {
        blames.push_back(std::move(*blame));
      }
    }
  }
  return blames;
}

bool matters(double seconds, const RankSummary& rank, double least_share) {
  constexpr double scheduling_noise = 0.03;
  return seconds >= least_share * rank.profile->seconds + scheduling_noise;
}

}  // namespace weft::mpirun
