// What the one process that sees whole jobs does with them: it judges deadlocks, answers weft_ps,
// and describes the jobs when they are ended. It works in threads of its own, so it fits any loop.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "observe/report/words.hpp"
#include "watch/watched_jobs.hpp"

namespace weft::mpirun {

struct Deadlock {
  /// Several lines, to follow "weft: ".
  std::string report;
  /// Not under `runtime_deadlock` = warn.
  bool ends_jobs = true;
};

struct RootPlan {
  /// What weft_ps lists. If there is none, it lists this process's command line.
  std::vector<std::string> command{};
  /// Whether a description or a deadlock's report has the ranks' stacks.
  bool stacks = false;
  /// Is called in one of the root's threads, once for each deadlock.
  std::function<void(const Deadlock&)> on_deadlock;
};

/// It and its jobs live until the process ends, like its threads. Those take no signals.
class Root {
 public:
  /// Reads the parameters `runtime_deadlock` and `mpi_check`.
  Root(WatchedJobs& jobs, RootPlan plan);
  Root(const Root&) = delete;

  /// What each rank is doing: lines, each after a line end, to follow the news that the jobs are
  /// being ended. It returns within a second, or a few with stacks, whatever the jobs do.
  std::string describe() { return describe(Occasion::any, {}); }
  /// For when the jobs are being ended.
  void stop_judging() { judging_ = false; }

 private:
  void judge_until_stopped(bool ends_jobs);
  /// For a deadlock, it starts with the headline on the snapshot that was `judged`.
  std::string describe(Occasion occasion, const std::vector<JobSnapshot>& judged);

  WatchedJobs& jobs_;
  RootPlan plan_;
  bool is_checked_;
  std::atomic<bool> judging_ = true;
};

}  // namespace weft::mpirun
