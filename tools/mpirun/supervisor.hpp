// Watches over every job of one mpirun until all have ended.
#pragma once

#include <unistd.h>

#include <chrono>
#include <list>
#include <optional>

#include "ending.hpp"
#include "job.hpp"
#include "machine/mailbox.hpp"
#include "machine/output.hpp"
#include "machine/signals.hpp"
#include "server.hpp"
#include "warden.hpp"
#include "watch/node_jobs.hpp"
#include "watch/root.hpp"

namespace weft::mpirun {

/// Lives until the process ends, like the threads that post to it.
class Supervisor final : private Listener {
 public:
  explicit Supervisor(const Site& site);

  /// Starts the command's job. `binding` has each rank's CPUs, or is empty.
  void start(const std::vector<Cpus>& binding);

  /// Instead of a job of our own, serves a process that has no launcher and wants to spawn.
  void serve_singleton(Descriptor socket, std::string its_root);

  /// Returns mpirun's exit status.
  int run();

 private:
  struct Singleton {
    explicit Singleton(Descriptor connection) : socket(std::move(connection)) {}

    Descriptor socket;  ///< Ends when the process does.
    pid_t pid = getppid();
    Namespace name_space{{0}, 1};
    bool finalized = false;
  };

  void on_connected(const Client& client) override;
  void on_finalized(const Client& client) override;
  void on_abort(const Client& client, int status, const std::string& line) override;
  void on_spawn(const std::vector<Program>& programs, const SpawnAnswer& answer) override;
  void on_plea(const Client& client, const Plea& plea) override { warden_.on_plea(client, plea); }
  void on_signal(int number);
  void on_deadlock(const Deadlock& deadlock);
  void on_singleton_exit();
  void on_exit(Job& job, Rank& rank, int wait_status);

  Job& add_job(const std::vector<Program>& programs);
  Job* job_of(const Client& client);
  std::optional<Clock::time_point> next_deadline() const;
  void wait_for_events();
  void update_watched();
  std::string last_picture();
  void reap();
  bool jobs_remain();
  void keep_profile(const Job& job);
  /// Returns false if a file is missing.
  bool publish_profiles();
  void signal_all(int number) const;
  void fail_jobs(const Failure& failure) { ending_.report(report_of(failure)); }
  void hurry();

  const Site& site_;
  Signals signals_;
  Mailbox mailbox_;
  Routing routing_;
  Output output_;
  std::list<Job> jobs_;
  int jobs_started_ = 0;
  /// Of the jobs that are over.
  std::vector<JobProfile> profiles_;
  std::optional<Singleton> singleton_;
  /// The address of the root that writes its profile, or empty.
  std::string root_of_singleton_;

  Ending ending_{jobs_, output_};
  Warden warden_{jobs_, output_, ending_};
  NodeJobs watched_;
  Root root_;
  std::optional<Clock::time_point> time_limit_;
  /// When a hurried end stops waiting for the last output.
  std::optional<Clock::time_point> output_limit_;
  /// The jobs end because a rank has missed another in MPI_Init, whose death is the true cause.
  bool start_has_failed_ = false;
  bool hurried_ = false;  ///< By a signal or the time limit: a stuck reader is not waited for.
};

}  // namespace weft::mpirun
