// Watches over every job of one mpirun until all have ended, and decides the exit status.
#pragma once

#include <chrono>
#include <list>
#include <optional>

#include "job.hpp"
#include "machine/mailbox.hpp"
#include "machine/output.hpp"
#include "machine/signals.hpp"
#include "server.hpp"

namespace weft::mpirun {

/// Lives until the process ends, like the threads that post to it.
class Supervisor final : private Listener {
 public:
  explicit Supervisor(const Site& site);

  /// Starts the command's job. `binding` has each rank's CPUs, or is empty.
  void start(const std::vector<Cpus>& binding);

  /// Returns mpirun's exit status.
  int run();

 private:
  using Clock = std::chrono::steady_clock;

  void on_connected(const Client& client) override;
  void on_finalized(const Client& client) override;
  void on_abort(const Client& client, int status, const std::string& line) override;
  void on_spawn(SpawnRequest request) override;
  void on_signal(int number);
  void on_exit(Job& job, Rank& rank, int wait_status);

  void check_room_for(long ranks) const;
  void set_stage(const Client& client, Rank::Stage stage);
  void wait_for_events();
  void reap();
  bool jobs_remain();
  void signal_all(int number) const;

  /// Only the first call counts.
  void end_jobs(int status, const std::string& line, int signal, Clock::duration grace);
  void fail_jobs(const Failure& failure);

  const Site& site_;
  Signals signals_;
  Mailbox mailbox_;
  Output output_;
  std::list<Job> jobs_;
  int jobs_started_ = 0;

  std::optional<int> status_;
  std::optional<Clock::time_point> time_limit_;
  std::optional<Clock::time_point> ending_since_;
  std::optional<Clock::time_point> kill_time_;
  bool hurried_ = false;  ///< By a signal or the time limit: a stuck reader is not waited for.
};

}  // namespace weft::mpirun
