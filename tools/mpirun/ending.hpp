// The end of all jobs. The first cause decides the status and gets the one message. The ranks get a
// signal that they may handle, and a little later SIGKILL.
//
// The first report need not be the first cause, since a rank can notice a death before we do. Such
// a rank says that it has lost a peer. Its report is then held back until the ranks that were
// already dying have been reaped, and stands only if none of them has a better one.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"
#include "machine/output.hpp"

namespace weft::mpirun {

using Clock = std::chrono::steady_clock;

/// The time that ranks have to leave after another has failed.
inline constexpr std::chrono::milliseconds failure_grace{500};

/// How likely a failure is to be the first cause, from the most to the least.
enum class Standing { own, killed_after_loss, after_loss };

struct Report {
  int status = 0;
  std::string line;  ///< May be empty.
  Standing standing = Standing::own;
  pid_t from = 0;  ///< The process that it is about, if there is one.
};

/// `lost_peer` is from the rank's notice. One that cannot reach the board says it by its status.
Standing standing_of(int status, bool lost_peer);
Report report_of(const Failure& failure);
Report report_of_exit(const Failure& failure, pid_t pid, int wait_status, bool lost_peer);

class Ending {
 public:
  Ending(const std::list<Job>& jobs, Output& output) : jobs_(jobs), output_(output) {}

  /// A process that is not our child, but whose death ends the jobs.
  void watch_parent(pid_t pid) { parent_ = pid; }

  /// Begins the end, unless it has begun.
  void report(const Report& report, int signal = SIGTERM, Clock::duration grace = failure_grace);
  /// Follows any report of that process's own.
  void note_exit(pid_t pid);
  /// A failure that ends nobody. It counts only if it is the first.
  void note_failure(const Report& report);
  void note_lost_output();
  /// Stops waiting for a better report.
  void pronounce();

  std::optional<Clock::time_point> since() const { return since_; }
  bool is_undecided() const { return held_back_.has_value(); }
  /// Whether it was dying before the end began, and has yet to be reaped.
  bool awaits(pid_t pid) const { return std::ranges::count(suspects_, pid) != 0; }
  int status() const { return status_.value_or(0); }

  /// Set until what is left has been killed.
  std::optional<Clock::time_point> kill_time() const { return kill_time_; }
  void kill_rest();

 private:
  void find_suspects();

  const std::list<Job>& jobs_;
  Output& output_;
  pid_t parent_ = 0;
  std::optional<int> status_;
  std::optional<Report> held_back_;
  /// Those whose exit may give a better report. We send them no signal, which would hide it.
  std::vector<pid_t> suspects_;
  std::optional<Clock::time_point> since_;
  std::optional<Clock::time_point> kill_time_;
  bool output_lost_ = false;
};

}  // namespace weft::mpirun
