// Fitting what collectors say into jobs.
#include "collector/root/shares.hpp"

#include <algorithm>

namespace weft::mpirun {
namespace {

void require_sense(bool condition) {
  if (!condition) {
    give_up(failed, "a collector contradicts what is known of its job");
  }
}

}  // namespace

SharedJob& Shares::job_for(const Hello& hello) {
  int number = 0;
  for (SharedJob& job : jobs_) {
    if (job.id == hello.job && job.run == hello.run) {
      return job;
    }
    number = job.id == hello.job ? job.number : number;
  }
  require_sense(hello.size > 0);
  return jobs_.emplace_back(SharedJob{.id = hello.job,
                                      .run = hello.run,
                                      .number = number != 0 ? number : ++last_number_,
                                      .size = hello.size,
                                      .is_shared = std::vector<bool>(hello.size)});
}

Share& Shares::add(Hub::Line line, Hello hello) {
  SharedJob& job = job_for(hello);
  require_sense(!by_line_.contains(line) && job.size == hello.size);
  for (const int rank : hello.ranks) {
    require_sense(rank >= 0 && rank < job.size && !job.is_shared[rank]);
    job.is_shared[rank] = true;
  }
  job.shared_ranks += static_cast<int>(hello.ranks.size());
  job.shares.push_back({&job, line, std::move(hello.host), std::move(hello.ranks)});
  return *(by_line_[line] = &job.shares.back());
}

void Shares::update(Share& share, const NodeState& state) {
  for (const int rank : state.ended) {
    require_sense(std::ranges::binary_search(share.ranks, rank) && !share.has_ended());
    share.job->ended.push_back(rank);
    ++share.ended;
  }
  for (const int rank : state.dead) {
    require_sense(std::ranges::binary_search(share.ranks, rank) && !share.has_ended() &&
                  share.job->dead.insert(rank).second);
    ++share.ended;
  }
  share.stillness = state.stillness;
  share.is_over = state.is_over;
}

bool Shares::are_still() const {
  const auto is_still = [](const Share& share) {
    return share.has_ended() || (share.is_connected && share.stillness != 0);
  };
  return !std::ranges::all_of(jobs_, &SharedJob::has_ended) &&
         std::ranges::all_of(jobs_, [&](const SharedJob& job) {
           return job.is_whole() && std::ranges::all_of(job.shares, is_still);
         });
}

bool Shares::any_is_live() const {
  return std::ranges::any_of(by_line_, [](const auto& each) { return each.second->is_live(); });
}

}  // namespace weft::mpirun
