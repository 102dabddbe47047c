// Answering pleas, and judging which exits are deaths.
#include "warden.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <weft/process.hpp>

#include "machine/life.hpp"
#include "machine/signals.hpp"
#include "mca/settings.hpp"

namespace weft::mpirun {
namespace {

/// A script that exits with its program's status says more than the program's pidfd does.
constexpr std::chrono::milliseconds time_for_script{250};

constexpr const char* ended_early = "has ended without calling MPI_Finalize";

int rank_in(weft_process_name process) {
  return static_cast<int>(process.rank);
}

/// The signal that has ended a rank, or 0. A shell passes its program's on as a status.
int fatal_signal(int wait_status, bool is_script) {
  if (WIFSIGNALED(wait_status)) {
    return WTERMSIG(wait_status);
  }
  const int number = WEXITSTATUS(wait_status) - signalled;
  return is_script && number > 0 && number <= SIGSYS ? number : 0;
}

bool is_own_fault(int signal) {
  constexpr std::array faults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
  return std::ranges::count(faults, signal) != 0;
}

}  // namespace

bool Warden::Ward::program_has_gone() const {
  pollfd awaited{program.get(), POLLIN, 0};
  return has_vanished || (program && poll(&awaited, 1, 0) > 0);
}

Warden::Warden(std::list<Job>& jobs, Output& output, const Ending& ending)
    : jobs_(jobs),
      output_(output),
      ending_(ending),
      survives_(integer_setting("mpi_ft_enable") != 0) {}

Job* Warden::find_job(weft_process_name process) const {
  const auto job = std::ranges::find(jobs_, process.job, &Job::id);
  return job != jobs_.end() && std::cmp_less(process.rank, job->size()) ? &*job : nullptr;
}

void Warden::on_plea(const Client& client, const Plea& plea) {
  if (client.name_space == singleton_name_space_) {
    singleton_ = {plea.from, client};
  }
  switch (plea.kind) {
    case Plea::Kind::listen:
      listen(plea);
      break;
    case Plea::Kind::ready:
      if (Job* job = find_job(plea.from)) {
        job->note_arrival(rank_in(plea.from));
      }
      break;
    case Plea::Kind::watch:
      for (const weft_process_name process : plea.processes) {
        watch(process, plea.from);
      }
      break;
    case Plea::Kind::suspect:
      for (const weft_process_name process : plea.processes) {
        suspect(process, plea);
      }
      break;
    case Plea::Kind::abort:
      abort(plea);
      break;
    case Plea::Kind::crashed:
      break;
  }
}

void Warden::listen(const Plea& plea) {
  tell(plea.from, book_.deaths());
  if (const auto ward = wards_.find(key_of(plea.from)); ward != wards_.end()) {
    ward->second.trial_time = Clock::now() + time_to_die_unaided;
  }
  Job* job = find_job(plea.from);
  if (job != nullptr && !survives_ && !std::exchange(has_warned_of_option_, true)) {
    output_.say(fmt::format(
        "weft: mpi_ft_enable is set for {} but not for mpirun, which will end the job when a rank "
        "dies; use 'mpirun --with-ft ulfm'",
        describe(plea.from)));
  }
  if (job == nullptr || plea.number == 0 || plea.number == job->rank(rank_in(plea.from)).pid) {
    return;
  }
  Ward& ward = wards_[key_of(plea.from)];
  // A script may start its next program before we have seen the last one die in MPI_Init.
  if (ward.program_has_gone()) {
    on_program_exit(plea.from, ward);
  }
  ward.program = open_process(plea.number);
  ward.has_vanished = !ward.program && errno == ESRCH;
  if (book_.is_dead(plea.from)) {
    kill_process(ward.program);
  }
}

bool Warden::keeps(weft_process_name process) const {
  return find_job(process) != nullptr || book_.knows(process) ||
         (singleton_ && key_of(singleton_->first) == key_of(process));
}

void Warden::watch(weft_process_name process, weft_process_name asker) {
  if (const auto fate =
          keeps(process) ? book_.watch(process, asker) : Fate{Fate::Kind::unknown, process}) {
    tell(asker, {&*fate, 1});
  }
}

void Warden::suspect(weft_process_name process, const Plea& plea) {
  if (!keeps(process)) {
    // Nobody here can kill it, but our ranks must still agree on it.
    tell_death(process, "has been lost: " + plea.text);
    return;
  }
  watch(process, plea.from);
  if (find_job(process) == nullptr || book_.knows(process)) {
    return;
  }
  if (Ward& ward = wards_[key_of(process)]; !ward.accusation) {
    ward.accusation = plea;
    ward.trial_time = Clock::now() + time_to_die_unaided;
  }
}

/// Both ends of a cut cable accuse each other, and only one is heard. A process that has finalized
/// is spared for as long as it stays out of MPI.
void Warden::try_suspect(weft_process_name process, Ward& ward) {
  ward.trial_time.reset();
  Job* job = find_job(process);
  if (job == nullptr || !ward.accusation || job->board().is_resting(rank_in(process)) ||
      job->rank(rank_in(process)).stage != Rank::Stage::in_mpi) {
    return;
  }
  const Plea plea = *std::exchange(ward.accusation, std::nullopt);
  // On a crowded machine, dying may take longer than the wait for it.
  if (life_of(job->rank(rank_in(process)).pid) == Life::exiting) {
    return;
  }
  const auto accuser = wards_.find(key_of(plea.from));
  if (!book_.is_dead(plea.from) && (accuser == wards_.end() || accuser->second.cause.empty())) {
    kill(process, cause_of_suspicion(describe(plea.from), plea.text));
  }
}

void Warden::abort(const Plea& plea) {
  Job* job = find_job(plea.from);
  if (job == nullptr) {
    return;
  }
  if (job->is_on_probation()) {
    job->call_off(plea.text);
    return;
  }
  // Several ranks may abort each other.
  if (Ward& ward = wards_[key_of(plea.from)]; ward.cause.empty() && !ending_.since()) {
    ward.is_named = true;
    failing_status_ = plea.number;
    output_.say(job->attribute(rank_in(plea.from), plea.text));
  }
  kill(plea.from, "has aborted");
  for (const weft_process_name process : plea.processes) {
    kill(process, fmt::format("was aborted by {}", describe(plea.from)));
  }
}

std::string Warden::describe(weft_process_name process) const {
  const Job* job = find_job(process);
  return job != nullptr ? fmt::format("rank {}{}", process.rank, job_label(job->number()))
                        : "the process that spawned it";
}

void Warden::kill(weft_process_name process, const std::string& cause) {
  Job* job = find_job(process);
  if (job == nullptr || book_.knows(process)) {
    return;
  }
  if (Ward& ward = wards_[key_of(process)]; ward.cause.empty()) {
    ward.cause = cause;
    kill_process(ward.program);
    job->signal(job->rank(rank_in(process)), SIGKILL);
  }
}

void Warden::on_finalized(const Job& job, int rank) {
  if (const auto ward = wards_.find(key_of(job.name_of(rank))); ward != wards_.end()) {
    ward->second.program = {};
    ward->second.has_vanished = false;
  }
}

bool Warden::on_exit(Job& job, int rank, int wait_status) {
  const weft_process_name process = job.name_of(rank);
  const Rank& its = job.rank(rank);
  const bool has_finalized = its.stage == Rank::Stage::finalized;
  const int signal = fatal_signal(wait_status, job.board().pid_of(rank) != its.pid);
  if (!its.is_dead && has_finalized && (signal == 0 || !survives_)) {
    has_survivor_ |= wait_status == 0;
    note_end(process);
    return false;
  }
  // One that died before the jobs' end began is named, but is not its cause.
  if (!survives_ || (ending_.since() && !its.is_dead && !ending_.awaits(its.pid))) {
    return false;
  }
  Ward& ward = wards_[key_of(process)];
  if (its.stage == Rank::Stage::started && ward.cause.empty()) {
    return false;
  }
  // What it has left running would otherwise be nobody's.
  job.signal(its, SIGKILL);
  kill_process(ward.program);
  if (!ward.program) {
    tell_death(process, !ward.cause.empty() ? ward.cause
                        : WIFSIGNALED(wait_status)
                            ? "was killed by " + signal_name(WTERMSIG(wait_status))
                            : ended_early);
  }
  // A crash after MPI_Finalize is a survivor's failure, though a later session must know of it.
  if (job.is_on_probation() || (has_finalized && is_own_fault(signal))) {
    ward.is_named = true;
    return false;
  }
  const Failure failure = job.judge_exit(its, wait_status).value_or(Failure(failed, ""));
  name_death(ward,
             ward.cause.empty()
                 ? failure
                 : Failure(failure.status(), fmt::format("{} {}", job.describe(its), ward.cause)));
  return true;
}

void Warden::on_early_death(Job& job, std::string_view death) {
  const std::string problem = fmt::format("before MPI_Init was over, {}", death);
  if (survives_ && !job.is_called_off() && !ending_.since()) {
    output_.say("weft: " + problem);
  }
  job.call_off(problem);
}

bool Warden::on_singleton_exit(bool has_finalized) {
  has_survivor_ |= has_finalized;
  if (!singleton_ || (!has_finalized && !survives_)) {
    return false;
  }
  if (has_finalized) {
    note_end(singleton_->first);
    return false;
  }
  tell_death(singleton_->first, ended_early);
  if (!jobs_.empty()) {
    name_death(wards_[key_of(singleton_->first)],
               Failure(failed, fmt::format("the parent of the spawned jobs {}", ended_early)));
  }
  return true;
}

void Warden::look_for_crashes() {
  if (!survives_) {
    return;
  }
  for (Job& job : jobs_) {
    for (int rank = 0; rank < job.size(); ++rank) {
      if (job.rank(rank).running && job.board().notice(rank).halted) {
        tell_death(job.name_of(rank), "has crashed");
      }
    }
  }
}

void Warden::add_awaited(std::vector<pollfd>& awaited) const {
  for (const auto& [key, ward] : wards_) {
    if (ward.program) {
      awaited.push_back({ward.program.get(), POLLIN, 0});
    }
  }
}

std::optional<Clock::time_point> Warden::next_deadline() const {
  std::optional<Clock::time_point> earliest;
  for (const auto& [key, ward] : wards_) {
    for (const auto& time : {ward.naming_time, ward.trial_time}) {
      earliest = time && (!earliest || time < earliest) ? time : earliest;
    }
  }
  return earliest;
}

void Warden::advance(Mailbox& mailbox) {
  for (auto& [key, ward] : wards_) {
    const weft_process_name process{key.first, key.second};
    if (ward.program_has_gone()) {
      // It may have finalized just before.
      mailbox.run();
    }
    if (ward.program_has_gone()) {
      on_program_exit(process, ward);
    }
    if (ward.trial_time && Clock::now() >= *ward.trial_time) {
      try_suspect(process, ward);
    }
    if (ward.naming_time && Clock::now() >= *ward.naming_time) {
      name_program(process, ward);
    }
  }
}

void Warden::name_program(weft_process_name process, Ward& ward) {
  ward.naming_time.reset();
  if (Job* job = find_job(process); job != nullptr && !ending_.since()) {
    const int rank = rank_in(process);
    name_death(ward,
               Failure(failed, fmt::format("the program of {} {}{}", job->describe(job->rank(rank)),
                                           ended_early, job->board().crash(rank))));
  }
}

void Warden::on_program_exit(weft_process_name process, Ward& ward) {
  ward.program = {};
  ward.has_vanished = false;
  Job* job = find_job(process);
  if (ending_.since() || (job != nullptr && job->board().is_resting(rank_in(process)))) {
    return;
  }
  tell_death(process, ward.cause.empty() ? ended_early : ward.cause);
  if (job != nullptr && job->is_on_probation()) {
    on_early_death(*job, job->describe(job->rank(rank_in(process))) + " died");
  } else {
    ward.naming_time = Clock::now() + time_for_script;
  }
}

void Warden::note_end(weft_process_name process) {
  wards_.erase(key_of(process));
  for (const auto& [job, rank] : book_.note_end(process)) {
    tell({job, rank}, std::array{Fate{Fate::Kind::ended, process}});
  }
}

void Warden::tell_death(weft_process_name process, const std::string& how) {
  const Fate death{Fate::Kind::died, process, how};
  if (!book_.note_death(death)) {
    return;
  }
  if (Job* job = find_job(process)) {
    job->note_death(rank_in(process));
  }
  tell_fates({&death, 1}, nullptr);
}

void Warden::tell(weft_process_name hearer, std::span<const Fate> fates) const {
  if (fates.empty()) {
    return;
  }
  if (const Job* job = find_job(hearer)) {
    const Client client{job->name_space(), rank_in(hearer)};
    tell_fates(fates, &client);
  } else if (singleton_ && key_of(singleton_->first) == key_of(hearer)) {
    tell_fates(fates, &singleton_->second);
  }
}

void Warden::name_death(Ward& ward, const Failure& failure) {
  ward.naming_time.reset();
  failing_status_ = failing_status_.value_or(failure.status());
  if (!std::exchange(ward.is_named, true)) {
    output_.say(report_of(failure).line);
  }
}

std::optional<Failure> Warden::judge_survivors() const {
  if (!failing_status_ || has_survivor_) {
    return std::nullopt;
  }
  return without_survivors(*failing_status_);
}

}  // namespace weft::mpirun
