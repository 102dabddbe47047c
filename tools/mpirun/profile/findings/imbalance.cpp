// The findings that say which ranks the others waited for, and where.
#include "profile/findings/imbalance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "profile/findings/blame.hpp"
#include "profile/findings/shared_waits.hpp"
#include "profile/findings/wording.hpp"

namespace weft::mpirun {
namespace {

/// The delays at one origin for which some ranks are at fault.
struct Charge {
  /// By waiter.
  std::map<int, double> seconds;
  /// By rank: how much of the waiters' time it is blamed for.
  std::vector<double> blamed;
  /// Set if a rank was seen to come late to these very calls.
  std::map<int, const Gathering*> late_to;
  /// Set if a rank only came last: how long it was in those calls.
  std::map<int, double> last_held;
  /// Where the waiters lost more time in amounts too small to list.
  std::set<int> other_origins;
  std::set<std::uint64_t> parties;
};

/// An origin, and whether the late ranks only came last.
using Charges = std::map<std::pair<int, bool>, Charge>;

void add_blame(Charge& charge, int waiter, const Blame& blame, const JobSummary& job) {
  charge.seconds[waiter] += blame.seconds;
  charge.blamed.resize(job.ranks.size());
  for (const int rank : blame.late_ranks) {
    charge.blamed[rank] += blame.seconds;
    if (blame.ground == Blame::Ground::came_late) {
      charge.late_to.try_emplace(rank, blame.delay->gathering);
    } else if (blame.ground == Blame::Ground::came_last) {
      charge.last_held.try_emplace(rank, blame.delay->gathering->member(rank)->sums.held());
    }
  }
  if (blame.delay->gathering != nullptr) {
    charge.parties.insert(blame.delay->gathering->party);
  }
}

/// Delays that are small by themselves matter if one rank is at fault for enough of them. They go
/// under the origin that is the costliest in the job, so that all waiters choose alike.
void add_small_blames(Charges& charges, int waiter, std::vector<Blame> small,
                      const JobSummary& job) {
  std::vector<double> blamed(job.ranks.size());
  for (const Blame& blame : small) {
    for (const int rank : blame.late_ranks) {
      blamed[rank] += blame.seconds;
    }
  }
  for (Blame& blame : small) {
    std::erase_if(blame.late_ranks,
                  [&](int rank) { return !matters(blamed[rank], job.ranks[waiter], 0.1); });
  }
  std::erase_if(small, [](const Blame& blame) { return blame.late_ranks.empty(); });
  if (small.empty()) {
    return;
  }
  const auto cost = [&](const Blame& blame) {
    return job.origins[blame.delay->origin].sums.held();
  };
  const int origin = std::ranges::max_element(small, {}, cost)->delay->origin;
  Charge& charge = charges[{origin, false}];
  for (const Blame& blame : small) {
    add_blame(charge, waiter, blame, job);
    charge.other_origins.insert(blame.delay->origin);
  }
  charge.other_origins.erase(origin);
}

/// The last stages of a pipeline come late to whatever follows it, through no fault of their own.
void excuse_stages(Blame& blame, int waiter, const JobSummary& job, const std::set<int>& stages) {
  if (blame.ground != Blame::Ground::computed_longer && stages.contains(waiter)) {
    std::erase_if(blame.late_ranks, [&](int rank) {
      return stages.contains(rank) &&
             job.ranks[rank].computing - job.ranks[waiter].computing < 0.25 * blame.seconds;
    });
  }
}

Charges charges_of(const JobSummary& job, const JobDelays& delays, const std::set<int>& stages) {
  Charges charges;
  for (const int waiter : job.present) {
    std::vector<Blame> small;
    for (Blame& blame : blame_for(waiter, job, delays)) {
      excuse_stages(blame, waiter, job, stages);
      if (!blame.late_ranks.empty() && matters(blame.seconds, job.ranks[waiter])) {
        const bool came_last = blame.ground == Blame::Ground::came_last;
        add_blame(charges[{blame.delay->origin, came_last}], waiter, blame, job);
      } else {
        small.push_back(std::move(blame));
      }
    }
    add_small_blames(charges, waiter, std::move(small), job);
  }
  return charges;
}

/// How much more time a rank spent than the waiters did on average, and at which origin.
struct Excess {
  std::optional<int> origin;
  double seconds = 0;
  /// Whether another origin fits about as well.
  bool has_rival = false;
};

/// At an origin that the waiters lack, all of the rank's time counts, though they may have spent
/// as much elsewhere. So the excess that is wanted is the nearest to the lateness, not the
/// greatest.
template <class Measure>
Excess excess_nearest(double lateness, const JobSummary& job, int late,
                      const std::vector<int>& waiters, Measure measure) {
  Excess nearest;
  double best_match = 0;
  for (const auto& [origin, sums] : job.ranks[late].sums) {
    double theirs = 0;
    int callers = 0;
    for (const int waiter : waiters) {
      const CallSums own = job.ranks[waiter].at(origin);
      theirs += measure(origin, own) * job.ranks[waiter].per_thread;
      callers += own.count > 0 ? 1 : 0;
    }
    const double seconds =
        measure(origin, sums) * job.ranks[late].per_thread - share_of(theirs, callers);
    const double match = share_of(std::min(seconds, lateness), std::max(seconds, lateness));
    if (match > best_match) {
      nearest = {origin, seconds, best_match >= 0.9 * match};
      best_match = match;
    } else if (match >= 0.9 * best_match) {
      nearest.has_rival = true;
    }
  }
  return nearest;
}

/// Whether what a rank computed before an origin was no cause of a finding's wait: it came after
/// every other call, or the waiters sat it out in the same collective call.
bool is_another_delay(int origin, const JobSummary& job, int late, const Finding& finding) {
  if (origin == finding.origin) {
    return false;
  }
  const RankSummary& rank = job.ranks[late];
  const Tally& tally =
      rank.profile->tallies[std::ranges::find(rank.origins, origin) - rank.origins.begin()];
  const CallSums own = rank.at(origin);
  CallSums theirs;
  for (const int waiter : finding.ranks) {
    theirs.add(job.ranks[waiter].at(origin));
  }
  const double later = own.computed_before - theirs.computed_before / finding.ranks.size();
  const double waited = theirs.held() / finding.ranks.size() - own.held();
  return tally.call == "MPI_Finalize" || (tally.party != 0 && waited >= 0.6 * later);
}

Excess excess_before_calls(double lateness, const JobSummary& job, int late,
                           const Finding& finding) {
  std::set<int> others;
  for (const auto& [origin, sums] : job.ranks[late].sums) {
    if (is_another_delay(origin, job, late, finding)) {
      others.insert(origin);
    }
  }
  return excess_nearest(lateness, job, late, finding.ranks, [&](int origin, const CallSums& sums) {
    return others.contains(origin) ? 0 : sums.computed_before;
  });
}

Excess excess_before(const Gathering& gathering, const JobSummary& job, int late,
                     const std::vector<int>& waiters) {
  double theirs = 0;
  int members = 0;
  for (const int waiter : waiters) {
    if (const Gathering::Member* member = gathering.member(waiter)) {
      theirs += member->sums.computed_before;
      ++members;
    }
  }
  const Gathering::Member& own = *gathering.member(late);
  return {own.origin,
          (own.sums.computed_before - share_of(theirs, members)) * job.ranks[late].per_thread};
}

double excess_in_all(const JobSummary& job, int late, const std::vector<int>& waiters) {
  double theirs = 0;
  for (const int waiter : waiters) {
    theirs += job.ranks[waiter].computing;
  }
  return job.ranks[late].computing - theirs / waiters.size();
}

std::string latest_in_words(const JobSummary& job, const Finding& finding, int latest) {
  return fmt::format("rank {}{}{}", latest, job.label(),
                     finding.late_ranks.size() > 1 ? ", the latest," : "");
}

std::string_view threads_in_words(const RankSummary& rank) {
  return rank.has_busy_threads() ? " (summed over its threads)" : "";
}

/// Says how much longer the latest rank computed, and before which call.
void explain_computing(const JobSummary& job, const Charge& charge, Finding& finding) {
  const auto lateness = [&](int rank) {
    const auto late_to = charge.late_to.find(rank);
    return late_to != charge.late_to.end() && charge.other_origins.empty()
               ? excess_before(*late_to->second, job, rank, finding.ranks)
               : Excess{{}, excess_in_all(job, rank, finding.ranks)};
  };
  const int latest = *std::ranges::max_element(finding.late_ranks, {},
                                               [&](int rank) { return lateness(rank).seconds; });
  const Excess all = lateness(latest);
  if (all.seconds <= 0) {
    return;
  }
  const RankSummary& rank = job.ranks[latest];
  const double waited = std::min(all.seconds, finding.share * rank.profile->seconds);
  const Excess most = all.origin ? all : excess_before_calls(waited, job, latest, finding);
  const bool are_equal =
      finding.late_ranks.size() > 1 && std::ranges::all_of(finding.late_ranks, [&](int late) {
        return lateness(late).seconds >= 0.95 * all.seconds;
      });
  // A mean over threads is a time that none of them may have taken, so their sum is given.
  finding.late_seconds = share_of(all.seconds, rank.per_thread);
  finding.detail = fmt::format("{} computed {} longer",
                               are_equal ? "each of those" : latest_in_words(job, finding, latest),
                               time_in_words(finding.late_seconds));
  if (most.origin && !most.has_rival && most.seconds >= 0.2 * waited) {
    finding.late_origin = most.origin;
    if (most.seconds < 0.8 * all.seconds) {
      finding.detail +=
          fmt::format(", {} of it", time_in_words(share_of(most.seconds, rank.per_thread)));
    }
    finding.detail += " before " + job.in_words(*most.origin);
  } else if (!rank.profile->finalized) {
    finding.detail += ", and was cut short";
  }
  finding.detail += threads_in_words(rank);
}

/// Says what kept a rank that came last. Uneven times in the same party's other collective calls
/// are only the shape of those calls. Returns false if nothing stands out.
bool explain_coming_last(const JobSummary& job, const Charge& charge, Finding& finding) {
  const int latest = *std::ranges::min_element(finding.late_ranks, {},
                                               [&](int rank) { return charge.last_held.at(rank); });
  const RankSummary& rank = job.ranks[latest];
  std::set<int> shared;
  for (std::size_t index = 0; index < rank.origins.size(); ++index) {
    if (charge.parties.contains(rank.profile->tallies[index].party)) {
      shared.insert(rank.origins[index]);
    }
  }
  const double waited = finding.share * rank.profile->seconds;
  const Excess inside = excess_nearest(
      waited, job, latest, finding.ranks,
      [&](int origin, const CallSums& sums) { return shared.contains(origin) ? 0 : sums.held(); });
  const bool computed = inside.seconds < 0.4 * waited;
  const Excess cause = computed ? excess_before_calls(waited, job, latest, finding) : inside;
  if (!cause.origin || cause.seconds < 0.4 * waited || (computed && cause.seconds > 2 * waited)) {
    return false;
  }
  finding.kind = computed ? "late_rank" : "held_up";
  finding.late_origin = cause.origin;
  finding.late_seconds = share_of(cause.seconds, rank.per_thread);
  finding.detail = fmt::format("{} {} {} longer {} {}", latest_in_words(job, finding, latest),
                               computed ? "computed" : "spent", time_in_words(finding.late_seconds),
                               computed                             ? "before"
                               : rank.at(*cause.origin).in_vain > 0 ? "in and between calls of"
                                                                    : "in",
                               job.in_words(*cause.origin));
  finding.detail += threads_in_words(rank);
  return true;
}

std::optional<Finding> finding_of(const JobSummary& job, int origin, bool came_last,
                                  const Charge& charge) {
  Finding finding{.kind = "late_rank", .origin = origin};
  // A rank that both waited and was waited for is named as whichever it was more.
  double waited = 0;
  double run = 0;
  for (const int rank : job.present) {
    const auto own = charge.seconds.find(rank);
    const double seconds = own == charge.seconds.end() ? 0 : own->second;
    if (charge.blamed[rank] > seconds) {
      finding.late_ranks.push_back(rank);
    } else if (seconds > 0) {
      finding.ranks.push_back(rank);
      waited += seconds;
      run += job.ranks[rank].profile->seconds;
    }
  }
  if (finding.ranks.empty() || finding.late_ranks.empty()) {
    return std::nullopt;
  }
  finding.share = std::min(1.0, share_of(waited, run));
  if (!came_last) {
    explain_computing(job, charge, finding);
  } else if (!explain_coming_last(job, charge, finding)) {
    return std::nullopt;
  }
  finding.text = fmt::format(
      "{} {} {}{}, waiting for {}", spending_in_words(job, finding),
      job.origins[origin].sums.in_vain > 0 ? "polling with" : "in", job.in_words(origin),
      charge.other_origins.empty()
          ? ""
          : " and " + counted(charge.other_origins.size(), "other call site"),
      listed_ranks(finding.late_ranks));
  return finding;
}

}  // namespace

std::vector<Finding> find_imbalance(const JobSummary& job) {
  const JobDelays delays(job);
  std::vector<Finding> findings;
  const std::set<int> stages = find_pipelines(job, delays, findings);
  for (const auto& [key, charge] : charges_of(job, delays, stages)) {
    if (std::optional<Finding> finding = finding_of(job, key.first, key.second, charge)) {
      findings.push_back(std::move(*finding));
    }
  }
  find_shared_waits(job, delays, findings);
  return findings;
}

}  // namespace weft::mpirun
