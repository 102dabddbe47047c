// Who waited for whom, and where. Hosts' clocks are not in step, so it is judged from durations.
#include "profile/findings/delays.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

namespace weft::mpirun {
namespace {

constexpr std::size_t most_delays_of_a_rank = 32;
constexpr double least_share_of_a_delay = 0.005;

/// What a rank's calls at one origin depended on: a party, or else a peer.
struct Counterpart {
  int origin = 0;
  std::uint64_t party = 0;
  int peer = Tally::none;

  bool operator<(const Counterpart& other) const {
    return std::tie(origin, party, peer) < std::tie(other.origin, other.party, other.peer);
  }
};

using SumsByCounterpart = std::map<Counterpart, CallSums>;

/// A poll in vain may not know what it was for. It counts for what its origin found in the end.
SumsByCounterpart counterparts_of(const JobSummary& job, const RankSummary& rank) {
  SumsByCounterpart all;
  std::map<int, CallSums> aimless;
  std::map<int, double> aimed_count;
  for (std::size_t index = 0; index < rank.origins.size(); ++index) {
    const Tally& tally = rank.profile->tallies[index];
    const int origin = rank.origins[index];
    if (tally.party != 0 || job.has(tally.peer)) {
      all[{origin, tally.party, tally.party != 0 ? Tally::none : tally.peer}].add(tally);
      aimed_count[origin] += tally.in_vain ? 0 : tally.count;
    } else if (tally.in_vain) {
      aimless[origin].add(tally);
    }
  }
  for (auto& [counterpart, sums] : all) {
    if (const auto polls = aimless.find(counterpart.origin); polls != aimless.end()) {
      const double part = share_of(sums.count - sums.in_vain, aimed_count[counterpart.origin]);
      sums.seconds += part * polls->second.seconds;
      sums.between_polls += part * polls->second.between_polls;
    }
  }
  return all;
}

/// Members of a party can meet only in calls of one family.
std::string_view family_of(std::string_view call) {
  const bool completes = call.starts_with("MPI_Wait") || call.starts_with("MPI_Test") ||
                         call.starts_with("MPI_Request_get_status");
  return completes ? "MPI_Wait" : call.substr(0, call.size() - (call.ends_with("_c") ? 2 : 0));
}

bool holds_everyone(std::string_view family) {
  constexpr std::array<std::string_view, 10> families = {
      "MPI_Allgather", "MPI_Allgatherv",     "MPI_Allreduce",
      "MPI_Alltoall",  "MPI_Barrier",        "MPI_Comm_split",
      "MPI_Finalize",  "MPI_Reduce_scatter", "MPI_Reduce_scatter_block",
      "MPI_Win_fence"};
  return std::ranges::find(families, family) != families.end();
}

struct Party {
  using ByRank = std::map<int, CallSums>;

  int size = 0;
  std::set<int> ranks;
  /// By family, and then by origin.
  std::map<std::string_view, std::map<int, ByRank>> calls;
};

std::map<std::uint64_t, Party> parties_of(const JobSummary& job,
                                          const std::vector<SumsByCounterpart>& counterparts) {
  std::map<std::uint64_t, Party> parties;
  for (const int rank : job.present) {
    for (const Tally& tally : job.ranks[rank].profile->tallies) {
      if (tally.party != 0) {
        parties[tally.party].size = tally.party_ranks;
      }
    }
    for (const auto& [on, sums] : counterparts[rank]) {
      if (on.party != 0) {
        Party& party = parties[on.party];
        party.ranks.insert(rank);
        party.calls[family_of(job.origins[on.origin].call)][on.origin][rank] = sums;
      }
    }
  }
  // A rank may have been cut short before its first call with the others.
  for (auto& [number, party] : parties) {
    if (party.size == std::ssize(job.ranks)) {
      party.ranks.insert(job.cut_short.begin(), job.cut_short.end());
    }
  }
  return parties;
}

/// Whether the calls from one origin met only each other: every member made equally many, or had
/// one to go when the job was cut short.
bool meet_each_other(const JobSummary& job, const Party& party, const Party::ByRank& calls) {
  std::set<std::uint64_t> counts;
  for (const auto& [rank, sums] : calls) {
    counts.insert(sums.count - sums.in_vain);
  }
  return calls.size() == party.ranks.size() &&
         *counts.rbegin() - *counts.begin() <= (job.cut_short.empty() ? 0U : 1U);
}

Gathering gather(std::uint64_t number, const Party& party, std::string_view family,
                 const std::vector<int>& origins) {
  Gathering gathering{.party = number,
                      .is_whole = std::ssize(party.ranks) == party.size,
                      .holds_everyone = holds_everyone(family)};
  std::set<double> times;
  for (const int rank : party.ranks) {
    Gathering::Member member{.rank = rank};
    double longest = -1;
    for (const int origin : origins) {
      const Party::ByRank& calls = party.calls.at(family).at(origin);
      if (const auto own = calls.find(rank); own != calls.end()) {
        member.sums.add(own->second);
        member.origin = own->second.held() > longest ? origin : member.origin;
        longest = std::max(longest, own->second.held());
      }
    }
    times.insert(member.sums.held());
    gathering.members.push_back(member);
  }
  gathering.least = *times.begin();
  for (const Gathering::Member& member : gathering.members) {
    if (member.sums.held() - gathering.least <= 0.4 * (*times.rbegin() - gathering.least)) {
      gathering.quickest.push_back(member.rank);
    }
  }
  return gathering;
}

/// Ranks may reach one collective call from different sites. Which of those met is not known, so
/// they are taken together.
std::vector<Gathering> gatherings_of(const JobSummary& job,
                                     const std::vector<SumsByCounterpart>& counterparts) {
  std::vector<Gathering> gatherings;
  for (const auto& [number, party] : parties_of(job, counterparts)) {
    for (const auto& [family, by_origin] : party.calls) {
      std::vector<int> mixed;
      for (const auto& [origin, calls] : by_origin) {
        if (meet_each_other(job, party, calls)) {
          gatherings.push_back(gather(number, party, family, {origin}));
        } else {
          mixed.push_back(origin);
        }
      }
      if (!mixed.empty()) {
        gatherings.push_back(gather(number, party, family, mixed));
      }
    }
  }
  return gatherings;
}

/// A rank's time with one peer at one origin.
struct Exchange {
  int origin = 0;
  double seconds = 0;
  /// Higher where the time is more likely to have gone into moving data than into waiting.
  double pace = 0;
};

using ExchangesByPeer = std::map<int, std::vector<Exchange>>;

ExchangesByPeer exchanges_of(const RankSummary& rank, const SumsByCounterpart& counterparts) {
  constexpr double bytes_worth_a_call = 1000;
  ExchangesByPeer exchanges;
  for (const auto& [on, sums] : counterparts) {
    if (on.party == 0 && on.peer != rank.profile->rank) {
      const double moved = bytes_worth_a_call * (sums.count - sums.in_vain) + sums.bytes;
      exchanges[on.peer].push_back(
          {on.origin, sums.held() * rank.per_thread, share_of(moved, sums.held())});
    }
  }
  return exchanges;
}

double computed_before_calls_to(int peer, const RankSummary& rank) {
  double seconds = 0;
  for (const Tally& tally : rank.profile->tallies) {
    seconds += tally.peer == peer && !tally.in_vain ? tally.seconds_before : 0;
  }
  return seconds * rank.per_thread;
}

/// Of several ranks that are equally late, the first to be received from takes all the time. So
/// the origin's other peers count too, if they computed as the longest awaited did.
void add_equally_late(int waiter, const JobSummary& job, const ExchangesByPeer& exchanges,
                      Delay& delay) {
  const RankSummary& first = job.ranks[delay.peers.front()];
  if (first.computing - job.ranks[waiter].computing < 0.25 * delay.seconds) {
    return;
  }
  const std::set<int> known(delay.peers.begin(), delay.peers.end());
  const double before = computed_before_calls_to(waiter, first);
  for (const auto& [peer, own] : exchanges) {
    if (!known.contains(peer) && std::ranges::count(own, delay.origin, &Exchange::origin) > 0 &&
        std::abs(job.ranks[peer].computing - first.computing) <= 0.2 * delay.seconds &&
        computed_before_calls_to(waiter, job.ranks[peer]) >= 0.6 * before) {
      delay.peers.push_back(peer);
    }
  }
}

/// In a ping-pong or a long transfer both ends are in MPI, and neither is late. So the time that
/// the peer spent on this rank is taken off this rank's time on the peer.
void add_peer_delays(int rank, const JobSummary& job, const std::vector<ExchangesByPeer>& all,
                     std::vector<Delay>& delays) {
  std::map<int, std::vector<std::pair<double, int>>> peers_by_origin;
  for (auto [peer, exchanges] : all[rank]) {
    double mutual = 0;
    if (const auto back = all[peer].find(rank); back != all[peer].end()) {
      for (const Exchange& exchange : back->second) {
        mutual += exchange.seconds;
      }
    }
    std::ranges::sort(exchanges, std::greater(), &Exchange::pace);
    for (const Exchange& exchange : exchanges) {
      if (exchange.seconds > mutual) {
        peers_by_origin[exchange.origin].emplace_back(exchange.seconds - mutual, peer);
      }
      mutual = std::max(0.0, mutual - exchange.seconds);
    }
  }
  for (auto& [origin, peers] : peers_by_origin) {
    std::ranges::sort(peers, std::greater());
    Delay delay{.origin = origin};
    for (const auto& [seconds, peer] : peers) {
      delay.seconds += seconds;
      if (seconds >= 0.25 * peers.front().first) {
        delay.peers.push_back(peer);
      }
    }
    add_equally_late(rank, job, all[rank], delay);
    delays.push_back(std::move(delay));
  }
}

/// By target and then by rank: how long that rank computed while it had the target locked.
using LockHolders = std::map<int, std::map<int, double>>;

/// Only the time just before a call that needs the lock is known to lie within it.
LockHolders lock_holders_of(const JobSummary& job,
                            const std::vector<SumsByCounterpart>& counterparts) {
  constexpr std::array<std::string_view, 7> within_a_lock = {
      "MPI_Accumulate", "MPI_Compare_and_swap", "MPI_Fetch_and_op", "MPI_Get", "MPI_Get_accumulate",
      "MPI_Put",        "MPI_Win_unlock"};
  LockHolders holders;
  for (const int rank : job.present) {
    std::map<int, double> computed;
    std::set<int> locked;
    for (const auto& [on, sums] : counterparts[rank]) {
      const std::string_view call = job.origins[on.origin].call;
      if (call == "MPI_Win_lock") {
        locked.insert(on.peer);
      } else if (std::ranges::count(within_a_lock, call) > 0) {
        computed[on.peer] += sums.computed_before * job.ranks[rank].per_thread;
      }
    }
    for (const int target : locked) {
      holders[target][rank] = computed[target];
    }
  }
  return holders;
}

/// A lock's target need not be what kept it, so locks and unlocks are taken out of `counterparts`.
/// A wait for a lock is a delay only if a rank is seen to have held it.
void take_lock_delays(int rank, const JobSummary& job, const LockHolders& holders,
                      SumsByCounterpart& counterparts, std::vector<Delay>& delays) {
  std::map<int, double> seconds;
  std::map<int, std::set<int>> awaited;
  std::erase_if(counterparts, [&](const auto& entry) {
    const auto& [on, sums] = entry;
    const double waited = sums.held() * job.ranks[rank].per_thread;
    const std::string_view call = job.origins[on.origin].call;
    if (call != "MPI_Win_lock") {
      return call == "MPI_Win_unlock";
    }
    if (waited <= least_share_of_a_delay * job.ranks[rank].profile->seconds) {
      return true;
    }
    bool was_held = false;
    for (const auto& [holder, computed] : holders.at(on.peer)) {
      if (holder != rank && computed >= 0.25 * waited) {
        awaited[on.origin].insert(holder);
        was_held = true;
      }
    }
    seconds[on.origin] += was_held ? waited : 0;
    return true;
  });
  for (const auto& [origin, ranks] : awaited) {
    delays.push_back({origin, seconds[origin], nullptr, {ranks.begin(), ranks.end()}});
  }
}

}  // namespace

const Gathering::Member* Gathering::member(int rank) const {
  const auto found = std::ranges::lower_bound(members, rank, {}, &Member::rank);
  return found != members.end() && found->rank == rank ? &*found : nullptr;
}

JobDelays::JobDelays(const JobSummary& job) : of_rank(job.ranks.size()) {
  std::vector<SumsByCounterpart> counterparts(job.ranks.size());
  std::vector<ExchangesByPeer> exchanges(job.ranks.size());
  for (const int rank : job.present) {
    counterparts[rank] = counterparts_of(job, job.ranks[rank]);
  }
  const LockHolders holders = lock_holders_of(job, counterparts);
  for (const int rank : job.present) {
    take_lock_delays(rank, job, holders, counterparts[rank], of_rank[rank]);
    exchanges[rank] = exchanges_of(job.ranks[rank], counterparts[rank]);
  }
  gatherings = gatherings_of(job, counterparts);
  for (const Gathering& gathering : gatherings) {
    for (const auto& [rank, origin, sums] : gathering.members) {
      const double seconds = (sums.held() - gathering.least) * job.ranks[rank].per_thread;
      of_rank[rank].push_back({origin, seconds, &gathering});
    }
  }
  for (const int rank : job.present) {
    std::vector<Delay>& delays = of_rank[rank];
    add_peer_delays(rank, job, exchanges, delays);
    std::erase_if(delays, [&](const Delay& delay) {
      return !(delay.seconds > least_share_of_a_delay * job.ranks[rank].profile->seconds) ||
             delay.origin == Tally::none;
    });
    std::ranges::stable_sort(delays, std::greater(), &Delay::seconds);
    delays.resize(std::min(delays.size(), most_delays_of_a_rank));
  }
}

}  // namespace weft::mpirun
