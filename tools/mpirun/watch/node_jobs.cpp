// Reading boards, and asking the ranks on them.
#include "watch/node_jobs.hpp"

#include "command/hosts.hpp"
#include "observe/inquiry.hpp"
#include "observe/report/words.hpp"
#include "watch/stack_reader.hpp"

namespace weft::mpirun {
namespace {

constexpr std::chrono::milliseconds longest_inquiry{2000};

RankSnapshot snapshot_of(const NodeRank& rank) {
  return {rank.stage, rank.running, rank.notice->standstill()};
}

pid_t program_of(const NodeRank& rank) {
  const pid_t posted = rank.notice->pid;
  return posted > 0 ? posted : rank.pid;
}

void add_stacks(Picture& picture, std::span<const int> chosen, Deadline deadline) {
  std::vector<RankPicture*> ranks;
  for (JobPicture& job : picture) {
    for (RankPicture& rank : job.ranks) {
      if (!is_chosen(rank.rank, chosen) || !rank.state.running) {
        continue;
      }
      if (rank.pid > 0) {
        ranks.push_back(&rank);
      } else {
        rank.why_no_stacks = "its process is not known";
      }
    }
  }
  read_stacks(ranks, deadline);
}

}  // namespace

Picture take_picture(std::span<const NodeJob> jobs, const PictureRequest& request) {
  const Deadline deadline = deadline_in(request.patience);
  const std::string host = own_host_name();
  Picture picture;
  std::vector<Respondent> asked;
  for (const NodeJob& job : jobs) {
    picture.push_back({job.id, job.number, job.size, {}});
    picture.back().ranks.reserve(job.ranks.size());
    for (const NodeRank& rank : job.ranks) {
      RankPicture& taken = picture.back().ranks.emplace_back();
      taken.rank = rank.rank;
      taken.host = host;
      taken.pid = program_of(rank);
      taken.state = snapshot_of(rank);
      asked.push_back({rank.notice, taken.pid, &taken.state});
    }
  }
  // A rank that does not answer must leave time for its stack, which is then all there is.
  inquire(asked,
          request.stacks ? std::min(request.patience / 4, longest_inquiry) : request.patience);
  if (request.stacks) {
    add_stacks(picture, request.ranks, deadline);
  }
  return picture;
}

void NodeJobs::update(std::vector<NodeJob> jobs) {
  const std::lock_guard lock(mutex_);
  jobs_.swap(jobs);
}

std::vector<NodeJob> NodeJobs::current() {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

Census NodeJobs::census() {
  Census census{0, {own_host_name()}};
  for (const NodeJob& job : current()) {
    census.ranks += job.size;
  }
  return census;
}

std::vector<JobSnapshot> NodeJobs::snapshot() {
  std::vector<JobSnapshot> snapshot;
  for (const NodeJob& job : current()) {
    snapshot.push_back(
        {job.id, job_label(job.number), std::vector<RankSnapshot>(job.size), job.deaths_told});
    for (const NodeRank& rank : job.ranks) {
      snapshot.back().ranks[rank.rank] = snapshot_of(rank);
    }
  }
  return snapshot;
}

Picture NodeJobs::picture(const PictureRequest& request) {
  return take_picture(current(), request);
}

}  // namespace weft::mpirun
