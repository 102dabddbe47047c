// The main loop of mpirun: what each event means for the jobs.
#include "supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "admission.hpp"
#include "collector/hand_in.hpp"
#include "machine/streams.hpp"
#include "mca/profile_settings.hpp"
#include "profile/reports/publish.hpp"

namespace weft::mpirun {
namespace {

/// A signal sent to mpirun and also to its group arrives twice, and is not the user insisting.
constexpr std::chrono::milliseconds signal_echo{300};
/// How long a hurried end waits for the last output to be taken.
constexpr std::chrono::seconds output_grace{2};

}  // namespace

Supervisor::Supervisor(const Site& site)
    : site_(site),
      routing_(site.command.output),
      output_([this](Output::Fault) { mailbox_.post([this] { ending_.note_lost_output(); }); }),
      root_(watched_,
            {.stacks = site.command.stacks, .on_deadlock = [this](const Deadlock& deadlock) {
               mailbox_.post([this, deadlock] { on_deadlock(deadlock); });
             }}) {
  // What a wrapper script leaves behind becomes our child, so that we see it end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (site.command.timeout) {
    time_limit_ = Clock::now() + *site.command.timeout;
  }
  start_server(*this, mailbox_);
}

Job& Supervisor::add_job(const std::vector<Program>& programs) {
  long ranks = count_ranks(programs);
  for (const Job& job : jobs_) {
    ranks += job.size();
  }
  check_descriptors(ranks, site_.command.output, site_.starter);
  // A spawned job's universe holds at least those who are running with it.
  const long running = jobs_started_ == 0 ? 0 : ranks + (singleton_ ? 1 : 0);
  return jobs_.emplace_back(++jobs_started_, programs, site_,
                            std::max<long>(site_.universe_size, running));
}

void Supervisor::start(const std::vector<Cpus>& binding) {
  const Command& command = site_.command;
  try {
    add_job(command.programs).start(output_, routing_, binding, command.input_rank);
  } catch (const Failure& failure) {
    fail_jobs(failure);
  }
}

void Supervisor::serve_singleton(Descriptor socket, std::string its_root) {
  root_of_singleton_ = std::move(its_root);
  singleton_.emplace(std::move(socket));
  ending_.watch_parent(singleton_->pid);
  warden_.serve_singleton(singleton_->name_space.name());
  ++jobs_started_;
  std::string variables;
  for (const auto& [name, value] : singleton_->name_space.admit(0)) {
    variables += fmt::format("{}={}\n", name, value);
  }
  write_all(singleton_->socket.get(), variables + "\n");
}

int Supervisor::run() {
  while (jobs_remain()) {
    wait_for_events();
  }
  if (const std::optional<Failure> failure = warden_.judge_survivors()) {
    ending_.note_failure(report_of(*failure));
  }
  const bool published = publish_profiles();

  bool flushed = false;
  output_.finish([codes = routing_.exit_codes()] { return codes; },
                 [&] { mailbox_.post([&] { flushed = true; }); });
  while (!flushed && !(output_limit_ && Clock::now() >= *output_limit_)) {
    if (hurried_ && !output_limit_) {
      output_limit_ = Clock::now() + output_grace;
    }
    wait_for_events();
  }
  if (start_has_failed_ && warden_.failing_status().value_or(0) != 0) {
    return *warden_.failing_status();
  }
  return ending_.status() == 0 && !published ? failed : ending_.status();
}

void Supervisor::keep_profile(const Job& job) {
  if (JobProfile profile = job.profile(); !profile.ranks.empty()) {
    profiles_.push_back(std::move(profile));
  }
}

bool Supervisor::publish_profiles() {
  std::ranges::for_each(jobs_, [&](const Job& job) { keep_profile(job); });
  std::ranges::sort(profiles_, {}, &JobProfile::number);
  if (!root_of_singleton_.empty()) {
    std::erase_if(profiles_,
                  [&](const JobProfile& job) { return hand_in(job, root_of_singleton_); });
  }
  if (profiles_.empty()) {
    if (profile_is_wanted() && !site_.command.singleton_socket) {
      output_.say("weft: there is no profile: no rank got through MPI_Init");
    }
    return true;
  }
  // The root of a singleton that has failed is gone by now, and has written the files.
  const Publication publication = publish_profile(
      profiles_, site_.command.singleton_socket ? ProfileOutput() : wanted_profile_output());
  output_.say(publication.screen);
  return publication.files_are_whole;
}

/// Forgets the jobs that are over. What ranks leave behind is waited for only while it is being
/// ended, so a process that a rank detached may outlive a job that ends well.
bool Supervisor::jobs_remain() {
  jobs_.remove_if([&](Job& job) {
    const bool is_over = !job.has_processes();
    if (is_over) {
      keep_profile(job);
    }
    return is_over;
  });
  if ((singleton_ && !ending_.since()) || ending_.is_undecided()) {
    return true;
  }
  return ending_.kill_time() ? !jobs_.empty()
                             : std::any_of(jobs_.begin(), jobs_.end(),
                                           [](const Job& job) { return job.is_running(); });
}

std::optional<Clock::time_point> Supervisor::next_deadline() const {
  std::optional<Clock::time_point> earliest;
  for (const auto& time :
       {ending_.kill_time(), time_limit_, output_limit_, warden_.next_deadline()}) {
    earliest = time && (!earliest || time < earliest) ? time : earliest;
  }
  return earliest;
}

void Supervisor::wait_for_events() {
  update_watched();
  int timeout = -1;
  if (const auto deadline = next_deadline()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    timeout = static_cast<int>(std::clamp<long>(left.count(), 0, INT_MAX));
  }
  std::vector<pollfd> awaited{{ending_.since() ? -1 : site_.trap.descriptor(), POLLIN, 0},
                              {signals_.descriptor(), POLLIN, 0},
                              {mailbox_.descriptor(), POLLIN, 0}};
  std::size_t next_board = awaited.size();
  for (const Job& job : jobs_) {
    awaited.push_back({job.board().requests(), POLLIN, 0});
  }
  warden_.add_awaited(awaited);
  awaited.push_back({singleton_ ? singleton_->socket.get() : -1, POLLIN, 0});
  poll(awaited.data(), awaited.size(), timeout);

  for (Job& job : jobs_) {
    if (awaited[next_board++].revents != 0) {
      job.board().answer_request();
    }
  }
  if (awaited.front().revents != 0) {
    fail_jobs(Failure(failed, site_.trap.complaint()));
  }
  while (const std::optional<int> number = signals_.next()) {
    on_signal(*number);
  }
  mailbox_.run();
  warden_.advance(mailbox_);
  if (awaited.back().revents != 0) {
    on_singleton_exit();
  }

  const Clock::time_point now = Clock::now();
  if (ending_.kill_time() && now >= *ending_.kill_time()) {
    ending_.kill_rest();
  }
  if (time_limit_ && now >= *time_limit_) {
    time_limit_.reset();
    hurry();
    fail_jobs(Failure(timed_out, fmt::format("the job passed its time limit of {} s{}",
                                             site_.command.timeout->count(), last_picture())));
  }
}

void Supervisor::update_watched() {
  std::vector<NodeJob> running;
  for (const Job& job : jobs_) {
    if (job.is_running()) {
      running.push_back(job.as_watched());
      running.back().deaths_told = warden_.deaths();
    }
  }
  watched_.update(std::move(running));
  if (ending_.since()) {
    root_.stop_judging();
  }
}

/// To follow the news that ends the jobs. Only the first such news is told.
std::string Supervisor::last_picture() {
  if (ending_.since()) {
    return "";
  }
  update_watched();
  return root_.describe();
}

void Supervisor::on_deadlock(const Deadlock& deadlock) {
  if (!ending_.since()) {
    const Failure failure(failed, deadlock.report);
    deadlock.ends_jobs ? fail_jobs(failure) : output_.say(report_of(failure).line);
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
    ending_.note_exit(pid);
  }
  warden_.look_for_crashes();
}

void Supervisor::on_exit(Job& job, Rank& rank, int wait_status) {
  // A scheduler at its limit may signal the ranks before us. A shell passes that on as a status.
  const bool is_terminated = WIFSIGNALED(wait_status)
                                 ? WTERMSIG(wait_status) == SIGTERM
                                 : WEXITSTATUS(wait_status) == signalled + SIGTERM;
  const std::string picture =
      is_terminated && rank.stage == Rank::Stage::in_mpi && !warden_.outlives_deaths()
          ? last_picture()
          : "";
  rank.running = false;
  const int index = static_cast<int>(&rank - &job.rank(0));
  routing_.note_exit(job.origin_of(index), wait_status);
  if (rank.stage == Rank::Stage::aborted) {
    return;
  }
  if (rank.stage == Rank::Stage::finalized || job.board().is_resting(index)) {
    rank.stage = Rank::Stage::finalized;
    job.board().note_end(index);
  }
  if (warden_.on_exit(job, index, wait_status)) {
    return;
  }
  const std::optional<Failure> failure = job.judge_exit(rank, wait_status);
  if (job.is_on_probation()) {
    warden_.on_early_death(job, failure ? failure->what() : job.describe(rank) + " exited");
  } else if (failure) {
    Report report =
        report_of_exit(*failure, rank.pid, wait_status, job.board().has_lost_peer(index));
    report.line += warden_.outlives_deaths() && rank.stage == Rank::Stage::started
                       ? "\nweft: a job does not survive a death that comes before MPI_Init"
                       : picture;
    // After MPI_Finalize nobody waits for this rank, and the others may have results to write.
    const bool ends_jobs = rank.stage != Rank::Stage::finalized ||
                           (!WIFEXITED(wait_status) && !warden_.outlives_deaths());
    ends_jobs ? ending_.report(report) : ending_.note_failure(report);
  } else if (const std::optional<Failure> absence = job.judge_absence()) {
    fail_jobs(*absence);
  }
}

void Supervisor::on_singleton_exit() {
  const bool finalized = singleton_->finalized;
  const pid_t pid = singleton_->pid;
  singleton_.reset();
  if (!warden_.on_singleton_exit(finalized) && !finalized &&
      (!jobs_.empty() || ending_.is_undecided())) {
    ending_.report(
        {.status = failed,
         .line =
             "weft: the spawned jobs end, since their parent has left without calling MPI_Finalize",
         .from = pid});
  }
  ending_.note_exit(pid);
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
      hurry();
      if (ending_.since() && Clock::now() - *ending_.since() > signal_echo) {
        ending_.kill_rest();
        output_limit_ = output_limit_ ? std::optional(Clock::now()) : std::nullopt;
      }
      // SIGTERM is a scheduler's, and the last chance to see the job. Ctrl-C wants the prompt back.
      ending_.report(
          {signalled + number, fmt::format("weft: {} ends the job{}", signal_name(number),
                                           number == SIGTERM ? last_picture() : "")},
          number, site_.command.kill_after);
  }
}

void Supervisor::hurry() {
  hurried_ = true;
  ending_.pronounce();
}

void Supervisor::signal_all(int number) const {
  for (const Job& job : jobs_) {
    job.signal(number);
  }
}

}  // namespace weft::mpirun
