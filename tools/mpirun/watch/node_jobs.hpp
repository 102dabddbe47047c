// The ranks that post on this process's own boards: all of them under an mpirun that runs its jobs
// itself, and one node's share under a collector.
#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "observe/board.hpp"
#include "watch/watched_jobs.hpp"

namespace weft::mpirun {

struct NodeRank {
  int rank = 0;
  Notice* notice = nullptr;
  /// The process that was started for it, or 0. The notice's own pid comes first, since this one
  /// may be a wrapper's.
  pid_t pid = 0;
  RankSnapshot::Stage stage = RankSnapshot::Stage::outside_mpi;
  bool running = false;
};

struct NodeJob {
  std::uint64_t id = 0;
  int number = 1;
  /// Of the whole job.
  int size = 0;
  /// Keeps the notices mapped.
  std::shared_ptr<const void> board{};
  /// In order.
  std::vector<NodeRank> ranks{};
  /// As in a JobSnapshot.
  std::uint64_t deaths_told = 0;
};

/// Has the ranks of this node alone. It may take all of the request's patience, so a loop leaves it
/// to a thread.
Picture take_picture(std::span<const NodeJob> jobs, const PictureRequest& request);

class NodeJobs final : public WatchedJobs {
 public:
  /// For the owner's loop, after each change. A job with no rank left is not among them.
  void update(std::vector<NodeJob> jobs);

  Census census() override;
  std::vector<JobSnapshot> snapshot() override;
  Picture picture(const PictureRequest& request) override;

 private:
  std::vector<NodeJob> current();

  std::mutex mutex_;
  std::vector<NodeJob> jobs_;
};

}  // namespace weft::mpirun
