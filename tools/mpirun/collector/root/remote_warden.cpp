// Passing fates on to collectors, and putting a death together from a collector's and a relay's
// word.
#include "collector/root/remote_warden.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "machine/signals.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

using namespace std::chrono_literals;

/// A relay may have been killed with its rank.
constexpr auto patience_for_relay = 1000ms;
/// After an abort, PRRTE's own word reaches the ranks that it can.
constexpr auto time_to_exit = 1000ms;

int status_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? signalled + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace

void RemoteWarden::on_hello(Hub::Line line, const Hello& hello, int job_number) {
  const Lock lock(mutex_);
  if (const auto [run, is_new] = runs_.emplace(hello.job, hello.run);
      std::exchange(run->second, hello.run) != hello.run) {
    book_.forget_ends(hello.job);
    if (std::ranges::any_of(book_.deaths(),
                            [&](const Fate& death) { return death.process.job == hello.job; })) {
      end_all({.text = "weft: a job that has lost a rank cannot start another MPI program",
               .number = failed});
    }
  }
  posts_[line] = {hello.job, job_number, hello.host};
  for (const int rank : hello.ranks) {
    lines_[{hello.job, rank}] = line;
  }
  if (!book_.deaths().empty() && !ends_all_) {
    hub_.send(line, Fates{Fates::everybody, book_.deaths()});
  }
  if (ends_all_) {
    hub_.send(line, Execution{Execution::everybody, true});
  }
}

void RemoteWarden::on_state(Hub::Line line, const NodeState& state) {
  const Lock lock(mutex_);
  const std::uint64_t job = posts_.at(line).job;
  for (const int rank : state.ended) {
    const weft_process_name process{job, static_cast<std::uint64_t>(rank)};
    for (const auto& [its_job, its_rank] : book_.note_end(process)) {
      tell({its_job, its_rank}, {Fate::Kind::ended, process});
    }
  }
  for (const int rank : state.dead) {
    note_death({Fate::Kind::died, {job, static_cast<std::uint64_t>(rank)}, remote_death});
  }
}

void RemoteWarden::on_plea(const Plea& plea) {
  const Lock lock(mutex_);
  if (plea.kind == Plea::Kind::abort) {
    abort(plea);
    return;
  }
  if (plea.kind == Plea::Kind::crashed) {
    wards_[key_of(plea.from)].is_named = true;
  }
  for (const weft_process_name process : plea.processes) {
    watch(process, plea.from);
    if (plea.kind == Plea::Kind::suspect) {
      suspect(process, plea);
    }
  }
}

std::string RemoteWarden::describe(weft_process_name process) const {
  const auto line = lines_.find(key_of(process));
  if (line == lines_.end()) {
    return "another process";
  }
  const Post& post = posts_.at(line->second);
  return fmt::format("rank {}{} on {}", process.rank, job_label(post.job_number), post.host);
}

/// A job's collectors may come after those who ask about it, so no process is called unknown.
void RemoteWarden::watch(weft_process_name process, weft_process_name asker) {
  if (const std::optional<Fate> fate = book_.watch(process, asker)) {
    tell(asker, *fate);
  }
}

/// Both ends of a cut cable accuse each other, and only the first is heard.
void RemoteWarden::suspect(weft_process_name process, const Plea& plea) {
  if (book_.knows(process) || std::exchange(wards_[key_of(process)].is_suspect, true)) {
    return;
  }
  later(time_to_die_unaided, [this, process, plea] {
    wards_[key_of(process)].is_suspect = false;
    if (book_.is_dead(plea.from) || !wards_[key_of(plea.from)].cause.empty()) {
      return;
    }
    if (lines_.contains(key_of(process))) {
      kill(process, cause_of_suspicion(describe(plea.from), plea.text), false);
    } else {
      // It never had a collector, or has another launcher. Ranks here must still agree on it.
      spread_death({Fate::Kind::died, process, remote_death});
    }
  });
}

/// Without relays, and for some processes, the rank has printed its own line.
void RemoteWarden::abort(const Plea& plea) {
  if (plea.processes.empty()) {
    end_all(plea);
    return;
  }
  if (Ward& ward = wards_[key_of(plea.from)]; ward.cause.empty() && !ends_all_) {
    ward.is_named = true;
    abort_status_ = plea.number;
  }
  for (const weft_process_name process : plea.processes) {
    kill(process, "was aborted by " + describe(plea.from), true);
  }
}

void RemoteWarden::end_all(const Plea& plea) {
  if (std::exchange(ends_all_, true)) {
    return;
  }
  is_silent_ = true;
  abort_status_ = plea.number;
  if (!plea.text.empty()) {
    plan_.say(plea.text);
  }
  later(plan_.has_relays ? 0ms : time_to_exit, [this] {
    for (const auto& [line, post] : posts_) {
      hub_.send(line, Execution{Execution::everybody, true});
    }
    if (plan_.end_jobs) {
      later(time_to_exit, plan_.end_jobs);
    }
  });
}

void RemoteWarden::kill(weft_process_name process, const std::string& cause, bool even_at_rest) {
  const auto line = lines_.find(key_of(process));
  if (line != lines_.end() && !book_.knows(process)) {
    Ward& ward = wards_[key_of(process)];
    ward.cause = ward.cause.empty() ? cause : ward.cause;
    hub_.send(line->second, Execution{static_cast<int>(process.rank), even_at_rest});
  }
}

bool RemoteWarden::spread_death(const Fate& death) {
  if (is_silent_ || !book_.note_death(death)) {
    return false;
  }
  for (const auto& [line, post] : posts_) {
    hub_.send(line, Fates{Fates::everybody, {death}});
  }
  return true;
}

void RemoteWarden::note_death(const Fate& death) {
  if (!spread_death(death)) {
    return;
  }
  if (!plan_.has_relays || wards_[key_of(death.process)].wait_status) {
    name_death(death.process);
  } else {
    later(patience_for_relay, [this, process = death.process] { name_death(process); });
  }
}

void RemoteWarden::note_exit(weft_process_name process, const std::string& who, int wait_status) {
  const Lock lock(mutex_);
  Ward& ward = wards_[key_of(process)];
  ward.who = who;
  ward.wait_status = wait_status;
  exits_.push_back(process);
  if (WIFSIGNALED(wait_status) || book_.is_dead(process)) {
    name_death(process);
  }
  // Its collector takes a rank that is killed at rest for one that has ended.
  if (WIFSIGNALED(wait_status)) {
    later(time_to_die_unaided, [this, process] {
      kill(process, "", true);
      if (book_.knows(process)) {
        note_death({Fate::Kind::died, process, remote_death});
      }
    });
  }
}

void RemoteWarden::name_death(weft_process_name process) {
  Ward& ward = wards_[key_of(process)];
  if ((is_silent_ && !book_.is_dead(process)) || std::exchange(ward.is_named, true)) {
    return;
  }
  const std::optional<int> status = ward.wait_status;
  const bool was_ours =
      !ward.cause.empty() && (!status || status_of(*status) == signalled + SIGKILL);
  const std::string how =
      was_ours  ? ward.cause
      : !status ? remote_death
      : WIFSIGNALED(*status)
          ? describe_death(*status)
          : fmt::format("exited with status {} without calling MPI_Finalize", status_of(*status));
  std::string line =
      fmt::format("weft: {} {}", ward.who.empty() ? describe(process) : ward.who, how);
  if (plan_.has_relays) {
    plan_.say(std::move(line));
  } else {
    in_background([this, line] { plan_.say(line); });
  }
}

void RemoteWarden::tell(weft_process_name hearer, const Fate& fate) {
  if (const auto line = lines_.find(key_of(hearer)); line != lines_.end()) {
    hub_.send(line->second, Fates{static_cast<int>(hearer.rank), {fate}});
  }
}

void RemoteWarden::later(std::chrono::milliseconds delay, std::function<void()> work) {
  in_background([this, delay, work = std::move(work)] {
    std::this_thread::sleep_for(delay);
    const Lock lock(mutex_);
    work();
  });
}

void RemoteWarden::fall_silent() {
  const Lock lock(mutex_);
  is_silent_ = true;
}

bool RemoteWarden::has_met_ranks() {
  const Lock lock(mutex_);
  return !lines_.empty();
}

std::size_t RemoteWarden::deaths() {
  const Lock lock(mutex_);
  return book_.deaths().size();
}

bool RemoteWarden::has_seen_all_end() {
  const Lock lock(mutex_);
  return !lines_.empty() && std::ranges::all_of(lines_, [&](const auto& each) {
    return wards_[each.first].wait_status || book_.is_dead({each.first.first, each.first.second});
  });
}

/// No rank got through MPI_Init, so the first to fail has ended the job.
std::optional<Failure> RemoteWarden::judge_start() {
  for (const weft_process_name process : exits_) {
    const Ward& ward = wards_[key_of(process)];
    if (const int status = ward.wait_status.value_or(0); status != 0) {
      return Failure(status_of(status),
                     WIFSIGNALED(status)
                         ? "a job does not survive a death that comes before MPI_Init"
                         : fmt::format("{} exited with status {}", ward.who, status_of(status)));
    }
  }
  return std::nullopt;
}

std::optional<Failure> RemoteWarden::judge() {
  const Lock lock(mutex_);
  for (const Fate& death : book_.deaths()) {
    if (lines_.contains(key_of(death.process))) {
      name_death(death.process);
    }
  }
  if (ends_all_) {
    return Failure(abort_status_.value_or(failed), "");
  }
  if (lines_.empty()) {
    return judge_start();
  }
  std::optional<int> first_death;
  bool has_survivor = false;
  for (const weft_process_name process : exits_) {
    const Ward& ward = wards_[key_of(process)];
    const int wait_status = ward.wait_status.value_or(0);
    if (WIFSIGNALED(wait_status) || book_.is_dead(process)) {
      first_death = first_death.value_or(status_of(wait_status));
    } else if (wait_status != 0) {
      return Failure(status_of(wait_status),
                     fmt::format("{} exited with status {}", ward.who, status_of(wait_status)));
    } else {
      has_survivor = true;
    }
  }
  if (has_survivor || (!first_death && book_.deaths().empty())) {
    return std::nullopt;
  }
  return without_survivors(abort_status_.value_or(first_death.value_or(failed)));
}

}  // namespace weft::mpirun
