// The findings other than imbalance, and the order of them all.
#include "profile/findings/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "profile/findings/blame.hpp"
#include "profile/findings/imbalance.hpp"
#include "profile/findings/wording.hpp"
#include "system/abi_names.hpp"

namespace weft::mpirun {
namespace {

/// Of the run: a difference in computing that is not called balanced.
constexpr double uneven_share = 0.1;

std::string subject_of(const JobSummary& job, const std::vector<int>& ranks) {
  return listed_ranks(ranks) + job.label();
}

bool sends(std::string_view call) {
  const std::string name = lower_case(call);
  return std::ranges::any_of(std::array{"send", "put", "accumulate"}, [&](const char* word) {
    return name.find(word) != std::string::npos;
  });
}

/// Only where they come so fast that their number, and not a late rank, can explain the time in
/// MPI.
void find_tiny_messages(const JobSummary& job, std::vector<Finding>& findings) {
  constexpr std::size_t tiny_classes = 8;
  constexpr std::uint64_t many = 50'000;
  constexpr double most_seconds_a_message = 20e-6;
  Finding finding{.kind = "tiny_messages"};
  std::uint64_t messages = 0;
  std::map<int, std::uint64_t> by_origin;
  for (const int number : job.present) {
    const RankSummary& rank = job.ranks[number];
    const std::vector<std::uint64_t>& sizes = rank.profile->sizes;
    const auto tiny_end = sizes.begin() + std::min(sizes.size(), tiny_classes);
    const std::uint64_t tiny = std::reduce(sizes.begin(), tiny_end);
    if (tiny < many || tiny < 10 * std::reduce(tiny_end, sizes.end()) || rank.mpi_share() < 0.2 ||
        rank.profile->mpi_seconds > tiny * most_seconds_a_message) {
      continue;
    }
    finding.ranks.push_back(number);
    finding.share += rank.mpi_share();
    messages += tiny;
    for (const auto& [origin, sums] : rank.sums) {
      if (sends(job.origins[origin].call) &&
          sums.bytes < sums.count * least_bytes_of(tiny_classes)) {
        by_origin[origin] += sums.count;
      }
    }
  }
  if (finding.ranks.empty()) {
    return;
  }
  finding.share /= finding.ranks.size();
  finding.text = fmt::format("{} sent {} messages of under {}", subject_of(job, finding.ranks),
                             count_in_words(messages), size_in_words(least_bytes_of(tiny_classes)));
  for (const auto& [origin, count] : by_origin) {
    if (!finding.origin && count > messages / 2) {
      finding.origin = origin;
      finding.text += ", most with " + job.in_words(origin);
    }
  }
  finding.detail = "each has a fixed cost, so fewer and larger ones would take less time";
  findings.push_back(std::move(finding));
}

/// Polls with long gaps between them may be a way to overlap work, and are left alone.
void find_vain_polling(const JobSummary& job, std::vector<Finding>& findings) {
  constexpr double most_seconds_between = 20e-6;
  std::map<int, Finding> by_origin;
  std::map<int, std::uint64_t> polls;
  for (const int number : job.present) {
    const RankSummary& rank = job.ranks[number];
    for (const auto& [origin, sums] : rank.sums) {
      const double seconds = sums.held() * rank.per_thread;
      if (sums.in_vain >= 1000 && sums.in_vain >= 0.9 * sums.count && matters(seconds, rank, 0.2) &&
          sums.between_polls <= sums.in_vain * most_seconds_between) {
        by_origin[origin].ranks.push_back(number);
        by_origin[origin].share += share_of(seconds, rank.profile->seconds);
        polls[origin] += sums.in_vain;
      }
    }
  }
  for (auto& [origin, finding] : by_origin) {
    finding.kind = "vain_polling";
    finding.origin = origin;
    finding.share /= finding.ranks.size();
    finding.text = fmt::format("{} called {} in vain {} times", subject_of(job, finding.ranks),
                               job.in_words(origin), count_in_words(polls[origin]));
    finding.detail = "polling keeps a core busy, which a blocking call would leave to others";
    findings.push_back(std::move(finding));
  }
}

void find_missing_ranks(const JobSummary& job, std::vector<Finding>& findings) {
  if (!job.missing.empty()) {
    findings.push_back(
        {.kind = "missing",
         .ranks = job.missing,
         .text = subject_of(job, job.missing) +
                 " left no profile: MPI_Init did not finish, or a collector was lost or cut off"});
  }
}

/// One for each call that ranks were in, and one for the ranks that were in none. The rarest come
/// first, since it is mostly one rank that stops the many.
void find_cut_short(const JobSummary& job, std::vector<Finding>& findings) {
  std::map<std::optional<int>, Finding> by_origin;
  for (const int number : job.cut_short) {
    const RankSummary& rank = job.ranks[number];
    const std::vector<Tally>& tallies = rank.profile->tallies;
    const auto open = std::ranges::find(tallies, true, &Tally::under_way);
    const bool in_call = open != tallies.end();
    Finding& finding =
        by_origin[in_call ? std::optional(rank.origins[open - tallies.begin()]) : std::nullopt];
    finding.ranks.push_back(number);
    finding.share += in_call ? share_of(open->seconds, rank.profile->seconds) : 0;
  }
  const auto first = std::ssize(findings);
  for (auto& [origin, finding] : by_origin) {
    finding.kind = "cut_short";
    finding.origin = origin;
    finding.share /= finding.ranks.size();
    const bool have_died =
        std::ranges::all_of(finding.ranks, [&](int rank) { return job.ranks[rank].profile->died; });
    finding.text = fmt::format("{} {} {}", subject_of(job, finding.ranks),
                               have_died                   ? "died"
                               : finding.ranks.size() == 1 ? "was cut short"
                                                           : "were cut short",
                               origin ? "in " + job.in_words(*origin) : "outside MPI");
    if (finding.share >= 0.05) {
      finding.text +=
          fmt::format(", after {} of the run in that call", share_in_words(finding.share));
    }
    findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(findings.begin() + first, findings.end(), {},
                           [](const Finding& finding) { return finding.ranks.size(); });
}

void find_detours(const JobSummary& job, std::vector<Finding>& findings) {
  std::map<std::string_view, std::vector<int>> by_transport;
  for (const int rank : job.present) {
    for (const TransportUse& use : job.ranks[rank].profile->transports) {
      if (use.detours > 0) {
        by_transport[use.name].push_back(rank);
      }
    }
  }
  for (const auto& [name, ranks] : by_transport) {
    findings.push_back(
        {.kind = "network_within_host",
         .ranks = ranks,
         .text = fmt::format("{} used the network (btl {}) to reach ranks of the same host",
                             subject_of(job, ranks), printable(name, 20)),
         .detail = "shared memory is faster; --explain says why it was not chosen"});
  }
}

void find_missing_lines(const JobSummary& job, std::vector<Finding>& findings) {
  double seconds = 0;
  std::map<std::string_view, double> without_lines;
  for (const Origin& origin : job.origins) {
    seconds += origin.sums.seconds;
    if (origin.site != nullptr && origin.site->line <= 0 && !origin.site->module.empty()) {
      without_lines[origin.site->module] += origin.sums.seconds;
    }
  }
  for (const auto& [module, own_seconds] : without_lines) {
    if (own_seconds > 0.5 * seconds) {
      findings.push_back({.kind = "no_lines",
                          .text = fmt::format("call sites in {} have no lines: compile it with -g",
                                              printable(base_name(module), 40))});
    }
  }
}

/// For a job in which no wait leads to a rank, though the `busiest` computed longer than others.
std::optional<Finding> unexplained_imbalance(const JobSummary& job, int busiest) {
  Finding finding{.kind = "unexplained"};
  std::map<int, double> shares;
  double computed = 0;
  for (const int number : job.present) {
    const RankSummary& rank = job.ranks[number];
    if (matters(job.ranks[busiest].computing - rank.computing, rank, uneven_share)) {
      finding.ranks.push_back(number);
      computed += rank.computing;
      for (const auto& [origin, sums] : rank.sums) {
        shares[origin] += share_of(sums.held() * rank.per_thread, rank.profile->seconds);
      }
    }
  }
  if (shares.empty()) {
    return std::nullopt;
  }
  const auto [origin, share] =
      *std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; });
  finding.origin = origin;
  finding.share = share / finding.ranks.size();
  finding.text = fmt::format("{} in {}, and the profile cannot tell who is at fault",
                             spending_in_words(job, finding), job.in_words(origin));
  finding.detail =
      fmt::format("rank {}{} computed {} longer, but no wait leads to it", busiest, job.label(),
                  time_in_words(job.ranks[busiest].computing - computed / finding.ranks.size()));
  return finding;
}

/// What is said if no wait was found. A balanced job may still be slow, as in a ping-pong.
Finding balance_of(const JobSummary& job) {
  Finding finding{.kind = "balanced", .ranks = job.present};
  const std::string among = job.number == 1 ? "" : " among the ranks" + job.label();
  finding.text = fmt::format("no imbalance found{}: no one rank held up the others", among);
  if (job.present.size() == 1) {
    finding.text = "a job of one rank has no imbalance";
  } else if (!job.present.empty()) {
    const auto computing = [&](int rank) { return job.ranks[rank].computing; };
    const auto [idlest, busiest] = std::ranges::minmax(job.present, {}, computing);
    if (std::optional<Finding> unexplained = unexplained_imbalance(job, busiest)) {
      return std::move(*unexplained);
    }
    if (computing(busiest) - computing(idlest) > uneven_share * job.seconds) {
      finding.text = fmt::format("the run is too short to tell imbalance{} from noise", among);
    }
  }
  const auto costliest = std::ranges::max_element(job.origins, {}, &Origin::share);
  if (costliest != job.origins.end() && costliest->share >= 0.25) {
    finding.origin = costliest - job.origins.begin();
    finding.share = costliest->share;
    finding.detail =
        fmt::format("the costliest call is {}, with {} of the run and {} a call",
                    job.in_words(*finding.origin), share_in_words(finding.share),
                    time_in_words(share_of(costliest->sums.seconds, costliest->sums.count)));
  }
  return finding;
}

}  // namespace

JudgedJob::JudgedJob(const JobProfile& profile) : summary(profile) {
  std::vector<Finding> imbalance = find_imbalance(summary);
  std::ranges::stable_sort(imbalance, std::greater(), &Finding::cost);
  find_missing_ranks(summary, findings);
  find_cut_short(summary, findings);
  if (findings.empty() && imbalance.empty()) {
    findings.push_back(balance_of(summary));
  }
  std::ranges::move(imbalance, std::back_inserter(findings));
  find_detours(summary, findings);
  find_tiny_messages(summary, findings);
  find_vain_polling(summary, findings);
  find_missing_lines(summary, findings);
}

std::string spending_in_words(const JobSummary& job, const Finding& finding) {
  const bool has_threads = std::ranges::any_of(
      finding.ranks, [&](int rank) { return job.ranks[rank].has_busy_threads(); });
  return fmt::format("{} spent {} of {}", subject_of(job, finding.ranks),
                     share_in_words(finding.share),
                     !has_threads                ? "the run"
                     : finding.ranks.size() == 1 ? "its threads' time"
                                                 : "their threads' time");
}

}  // namespace weft::mpirun
