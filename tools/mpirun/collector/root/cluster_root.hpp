// The root of jobs that another launcher runs: an mpirun that has handed over, or else the
// collector on rank 0's node. Such launchers kill a failing job quickly, so whatever ends one, the
// root first says what there is to say and fetches the profiles, and only then lets the ranks go.
#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "collector/root/remote_jobs.hpp"
#include "watch/root.hpp"

namespace weft::mpirun {

struct ClusterPlan {
  /// As in a RootPlan.
  std::vector<std::string> command{};
  bool stacks = false;
  bool is_profiled = false;
  /// Prints lines on standard error, and adds the last line end. Any thread may call it.
  std::function<void(std::string)> say;
  /// Has the launcher end the jobs, after a deadlock's report. A root that has this outlives the
  /// jobs. One that has not may be killed with them, and so publishes their profile at a mishap.
  std::function<void()> end_jobs{};
  /// As in a WardenPlan.
  bool has_relays = false;
};

/// It lives until the process ends. Its threads take no signals.
class ClusterRoot {
 public:
  /// As for a Hub.
  ClusterRoot(RootPort port, Descriptor own_collector, ClusterPlan plan);

  RemoteWarden& warden() { return jobs_.warden(); }

  /// Before the owner has the jobs ended. The news is printed with a picture, unless it is empty.
  void conclude(const std::string& news);
  /// The same for SIGTERM, which may have reached the ranks too.
  void note_termination();

  /// For a collector whose rank has gone. What there is to say of a mishap is said first, and later
  /// reports are printed beside a rank that is left.
  void stop_printing(bool after_mishap);

  /// For mpirun, once the launcher has ended. Returns false if a profile's file is missing.
  bool finish_after_launcher(bool has_failed);
  /// For a collector. Returns when the process may end.
  void finish_with_own_node();

 private:
  WardenPlan plan_warden();
  void attend_to_mishap();
  void on_deadlock(const Deadlock& deadlock);
  bool was_killed_while_waiting();
  /// These need `mutex_`.
  void report(const std::string& news);
  void let_ranks_go();
  bool publish();

  ClusterPlan plan_;
  RemoteJobs jobs_;
  std::mutex mutex_;
  bool is_concluded_ = false;
  bool has_told_of_termination_ = false;
  bool has_published_ = false;
  Root root_;
};

}  // namespace weft::mpirun
