// The layout of a picture. The words for a rank's waits are those of framework/observe.
#include "picture/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "observe/report/sentences.hpp"
#include "picture/stack_tree.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

std::vector<JobSnapshot> snapshot_in(const Picture& picture) {
  std::vector<JobSnapshot> jobs;
  for (const JobPicture& job : picture) {
    jobs.push_back({job.id, job_label(job.number), std::vector<RankSnapshot>(job.size)});
    for (const RankPicture& rank : job.ranks) {
      jobs.back().ranks.at(rank.rank) = rank.state;
    }
  }
  return jobs;
}

Names picture_in_words(const Picture& picture, std::span<const int> chosen, Occasion occasion) {
  Names lines = report_on(snapshot_in(picture), occasion, chosen);
  Names stacks;
  for (const JobPicture& job : picture) {
    if (const std::vector<int> missing = missing_ranks(job, chosen); !missing.empty()) {
      lines.push_back(fmt::format("no news has come from the host of {} {}{}",
                                  missing.size() == 1 ? "rank" : "ranks", numbers_in_words(missing),
                                  job_label(job.number)));
    }
    std::ranges::move(stacks_in_words(chosen_ranks(job, chosen), job_label(job.number)),
                      std::back_inserter(stacks));
  }
  if (!stacks.empty()) {
    lines.emplace_back("stacks, from the outermost call:");
    std::ranges::move(stacks, std::back_inserter(lines));
  }
  return lines;
}

Names processes_in_words(const Picture& picture, std::span<const int> chosen) {
  constexpr std::size_t most_unasked = 32;
  Names lines;
  for (const JobPicture& job : picture) {
    std::vector<const RankPicture*> ranks = chosen_ranks(job, chosen);
    std::erase_if(ranks,
                  [](const RankPicture* rank) { return !rank->state.running || rank->pid == 0; });
    const std::size_t all = ranks.size();
    ranks.resize(chosen.empty() ? std::min(all, most_unasked) : all);
    std::ranges::stable_sort(ranks, {}, &RankPicture::host);
    const std::string* host = nullptr;
    for (const RankPicture* rank : ranks) {
      if (host == nullptr || *host != rank->host) {
        host = &rank->host;
        lines.push_back(fmt::format("rank=pid{} on {}:", job_label(job.number), printable(*host)));
      }
      lines.back() += fmt::format(" {}={}", rank->rank, rank->pid);
    }
    if (all > ranks.size()) {
      lines.push_back(fmt::format("--ranks gives the pids of the other {}", all - ranks.size()));
    }
  }
  return lines;
}

}  // namespace weft::mpirun
