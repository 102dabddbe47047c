// A job's tallies, added up by rank and by the place in the program that made the calls.
#include "profile/findings/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "profile/findings/wording.hpp"
#include "system/abi_names.hpp"

namespace weft::mpirun {
namespace {

/// Gives each origin of a job one number, on whichever rank it is met.
class OriginNumbers {
 public:
  explicit OriginNumbers(std::vector<Origin>& origins) : origins_(origins) {}

  int of(const RankProfile& rank, const Tally& tally) {
    const CallSite* site =
        tally.site >= 0 && tally.site < std::ssize(rank.sites) ? &rank.sites[tally.site] : nullptr;
    // A compiler may make several calls of one line.
    const Key key = site == nullptr  ? Key(tally.call, "", -1, 0)
                    : site->line > 0 ? Key(tally.call, site->file, site->line, 0)
                                     : Key(tally.call, site->module, 0, site->offset);
    const auto [entry, is_new] = numbers_.try_emplace(key, origins_.size());
    if (is_new) {
      origins_.push_back({.call = tally.call, .site = site});
    }
    return entry->second;
  }

 private:
  using Key = std::tuple<std::string_view, std::string_view, int, std::uint64_t>;

  std::vector<Origin>& origins_;
  std::map<Key, int> numbers_;
};

RankSummary summarise_rank(const RankProfile& profile, OriginNumbers& numbers) {
  RankSummary rank{.profile = &profile};
  CallSums all;
  for (const Tally& tally : profile.tallies) {
    rank.origins.push_back(numbers.of(profile, tally));
    rank.sums[rank.origins.back()].add(tally);
    all.add(tally);
  }
  const double thread_seconds = all.held() + all.computed_before;
  if (profile.threads > 1 && thread_seconds > profile.seconds) {
    rank.per_thread = share_of(profile.seconds, thread_seconds);
  }
  rank.computing = std::max(0.0, profile.seconds - all.held() * rank.per_thread);
  return rank;
}

void add_calls(const RankSummary& rank, JobSummary& job) {
  for (const auto& [number, sums] : rank.sums) {
    Origin& origin = job.origins[number];
    origin.sums.add(sums);
    origin.share += share_of(sums.seconds * rank.per_thread, job.rank_seconds);
    if (++origin.ranks == 1 || sums.seconds > origin.most_seconds) {
      origin.most_seconds = sums.seconds;
      origin.slowest_rank = rank.profile->rank;
    }
  }
}

void add_traffic(const RankProfile& rank, JobSummary& job) {
  job.sizes.resize(std::max(job.sizes.size(), rank.sizes.size()));
  std::ranges::transform(rank.sizes, job.sizes, job.sizes.begin(), std::plus());
  for (const Flow& flow : rank.flows) {
    job.messages += flow.messages;
    job.message_bytes += flow.bytes;
  }
  for (const TransportUse& use : rank.transports) {
    const auto known = std::ranges::find(job.transports, use.name, &TransportUse::name);
    if (known == job.transports.end()) {
      job.transports.push_back(use);
    } else {
      known->peers += use.peers;
      known->frames += use.frames;
      known->bytes += use.bytes;
    }
  }
}

}  // namespace

void CallSums::add(const Tally& tally) {
  count += tally.count;
  bytes += tally.bytes;
  seconds += tally.seconds;
  in_vain += tally.in_vain ? tally.count : 0;
  (tally.in_vain ? between_polls : computed_before) += tally.seconds_before;
}

void CallSums::add(const CallSums& other) {
  count += other.count;
  bytes += other.bytes;
  seconds += other.seconds;
  in_vain += other.in_vain;
  computed_before += other.computed_before;
  between_polls += other.between_polls;
}

CallSums RankSummary::at(int origin) const {
  const auto found = sums.find(origin);
  return found == sums.end() ? CallSums() : found->second;
}

double RankSummary::mpi_share() const {
  return share_of(profile->mpi_seconds, profile->seconds);
}

JobSummary::JobSummary(const JobProfile& job) : number(job.number), ranks(std::max(job.size, 0)) {
  OriginNumbers numbers(origins);
  std::set<std::string_view> host_names;
  for (const RankProfile& rank : job.ranks) {
    if (rank.rank < 0 || rank.rank >= job.size) {
      continue;
    }
    ranks[rank.rank] = summarise_rank(rank, numbers);
    add_traffic(rank, *this);
    host_names.insert(rank.host);
    if (const std::string name(base_name(rank.program)); !has_name(programs, name)) {
      programs.push_back(name);
    }
    seconds = std::max(seconds, rank.seconds);
    rank_seconds += rank.seconds;
    mpi_seconds += rank.mpi_seconds;
  }
  hosts = host_names.size();
  for (int rank = 0; rank < job.size; ++rank) {
    (has(rank) ? present : missing).push_back(rank);
    add_calls(ranks[rank], *this);
    if (has(rank) && !ranks[rank].profile->finalized) {
      cut_short.push_back(rank);
    }
  }
}

bool JobSummary::has(int rank) const {
  return rank >= 0 && rank < std::ssize(ranks) && ranks[rank].profile != nullptr;
}

std::string JobSummary::in_words(int origin) const {
  const Origin& known = origins[origin];
  return printable(known.call, 40) +
         (known.site == nullptr ? "" : " at " + site_in_words(*known.site));
}

std::string JobSummary::label() const {
  return number == 1 ? "" : fmt::format(" of spawned job {}", number);
}

}  // namespace weft::mpirun
