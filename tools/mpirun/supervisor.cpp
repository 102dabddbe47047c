// The main loop of mpirun. The first failure decides the status, gets the one message, and ends
// every job: with a signal that ranks may handle, and a little later with SIGKILL.
#include "supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "runtime/launch_protocol.hpp"

namespace weft::mpirun {
namespace {

/// The time that ranks have to leave after another has failed.
constexpr std::chrono::milliseconds failure_grace{500};
/// A signal sent to mpirun and also to its group arrives twice, and is not the user insisting.
constexpr std::chrono::milliseconds signal_echo{300};
/// How long a hurried end waits for the last output to be taken.
constexpr std::chrono::seconds output_grace{2};

/// Standard output, standard error and the PMIx connection.
constexpr long descriptors_per_rank = 3;
constexpr long own_descriptors = 32;

std::string line_for(const Failure& failure) {
  return fmt::format("weft: {}", failure.what());
}

}  // namespace

Supervisor::Supervisor(const Site& site) : site_(site) {
  // What a wrapper script leaves behind becomes our child, so that we see it end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (site.command.timeout) {
    time_limit_ = Clock::now() + *site.command.timeout;
  }
  start_server(*this, mailbox_);
}

void Supervisor::check_room_for(long ranks) const {
  for (const Job& job : jobs_) {
    ranks += job.size();
  }
  const long needed = ranks * descriptors_per_rank + own_descriptors;
  if (static_cast<rlim_t>(needed) > site_.starter.descriptor_limit()) {
    give_up(failed, "{} ranks need {} descriptors, and the limit is {}; raise 'ulimit -Hn'", ranks,
            needed, site_.starter.descriptor_limit());
  }
}

void Supervisor::start(const std::vector<Cpus>& binding) {
  const Command& command = site_.command;
  try {
    check_room_for(count_ranks(command.programs));
    jobs_.emplace_back(++jobs_started_, command.programs, site_)
        .start(output_, binding, command.input_rank);
  } catch (const Failure& failure) {
    fail_jobs(failure);
  }
}

int Supervisor::run() {
  while (jobs_remain()) {
    wait_for_events();
  }

  bool flushed = false;
  output_.finish([&](bool lost) {
    mailbox_.post([&, lost] {
      flushed = true;
      status_ = lost ? status_.value_or(failed) : status_;
    });
  });
  kill_time_.reset();
  while (!flushed) {
    if (hurried_ && !kill_time_) {
      kill_time_ = Clock::now() + output_grace;
    }
    const bool was_hurried = hurried_;
    wait_for_events();
    if (was_hurried && !kill_time_) {
      break;
    }
  }
  return status_.value_or(0);
}

/// Forgets the jobs that are over. What ranks leave behind is waited for only while it is being
/// ended, so a process that a rank detached may outlive a job that ends well.
bool Supervisor::jobs_remain() {
  jobs_.remove_if([](Job& job) { return !job.has_processes(); });
  return kill_time_ ? !jobs_.empty() : std::any_of(jobs_.begin(), jobs_.end(), [](const Job& job) {
    return job.is_running();
  });
}

void Supervisor::wait_for_events() {
  int timeout = -1;
  if (const auto deadline = kill_time_ ? kill_time_ : time_limit_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    timeout = static_cast<int>(std::clamp<long>(left.count(), 0, INT_MAX));
  }
  std::array<pollfd, 2> awaited{
      {{signals_.descriptor(), POLLIN, 0}, {mailbox_.descriptor(), POLLIN, 0}}};
  poll(awaited.data(), awaited.size(), timeout);

  while (const std::optional<int> number = signals_.next()) {
    on_signal(*number);
  }
  mailbox_.run();

  const Clock::time_point now = Clock::now();
  if (kill_time_ && now >= *kill_time_) {
    kill_time_.reset();
    signal_all(SIGKILL);
  }
  if (time_limit_ && now >= *time_limit_) {
    time_limit_.reset();
    hurried_ = true;
    fail_jobs(Failure(timed_out, fmt::format("the job passed its time limit of {} s",
                                             site_.command.timeout->count())));
  }
}

void Supervisor::reap() {
  int wait_status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
    // What the rank said before it left comes first.
    mailbox_.run();
    for (Job& job : jobs_) {
      if (Rank* rank = job.find_running(pid)) {
        on_exit(job, *rank, wait_status);
      }
    }
  }
}

void Supervisor::on_exit(Job& job, Rank& rank, int wait_status) {
  rank.running = false;
  if (const std::optional<Failure> failure = job.judge_exit(rank, wait_status)) {
    // After MPI_Finalize nobody waits for this rank, and the others may have results to write.
    if (rank.stage != Rank::Stage::finalized || !WIFEXITED(wait_status)) {
      fail_jobs(*failure);
    } else if (!status_) {
      status_ = failure->status();
      output_.say(line_for(*failure));
    }
  } else if (const std::optional<Failure> absence = job.judge_absence()) {
    fail_jobs(*absence);
  }
}

void Supervisor::on_signal(int number) {
  switch (number) {
    case SIGCHLD:
      reap();
      break;
    case SIGUSR1:
    case SIGUSR2:
    case SIGALRM:
    case SIGCONT:
      signal_all(number);
      break;
    case SIGTSTP:
      signal_all(SIGSTOP);
      raise(SIGSTOP);
      break;
    default:
      hurried_ = true;
      if (ending_since_ && Clock::now() - *ending_since_ > signal_echo) {
        kill_time_ = Clock::now();
      }
      end_jobs(signalled + number, fmt::format("weft: {} ends the job", signal_name(number)),
               number, site_.command.kill_after);
  }
}

void Supervisor::set_stage(const Client& client, Rank::Stage stage) {
  for (Job& job : jobs_) {
    if (job.name_space() == client.name_space) {
      job.rank(client.rank).stage = stage;
      if (const std::optional<Failure> absence = job.judge_absence()) {
        fail_jobs(*absence);
      }
    }
  }
}

void Supervisor::on_connected(const Client& client) {
  set_stage(client, Rank::Stage::in_mpi);
}

void Supervisor::on_finalized(const Client& client) {
  set_stage(client, Rank::Stage::finalized);
}

void Supervisor::on_abort(const Client& client, int status, const std::string& line) {
  end_jobs(exit_status_for(status),
           line.empty() ? fmt::format("weft: rank {} aborted the job", client.rank) : line, SIGTERM,
           failure_grace);
}

void Supervisor::on_spawn(SpawnRequest /*request*/) {}

void Supervisor::signal_all(int number) const {
  for (const Job& job : jobs_) {
    job.signal(number);
  }
}

void Supervisor::end_jobs(int status, const std::string& line, int signal, Clock::duration grace) {
  if (ending_since_) {
    return;
  }
  status_ = status_.value_or(status);
  output_.say(line);
  ending_since_ = Clock::now();
  kill_time_ = *ending_since_ + grace;
  signal_all(signal);
  // A stopped rank could not act on it.
  signal_all(SIGCONT);
}

void Supervisor::fail_jobs(const Failure& failure) {
  end_jobs(failure.status(), line_for(failure), SIGTERM, failure_grace);
}

}  // namespace weft::mpirun
