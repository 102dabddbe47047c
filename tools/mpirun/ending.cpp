// Choosing among reports, and signalling the ranks.
#include "ending.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "machine/life.hpp"
#include "machine/signals.hpp"

namespace weft::mpirun {

Standing standing_of(int status, bool lost_peer) {
  return lost_peer || status == WEFT_ERR_PROC_ABORTED ? Standing::after_loss : Standing::own;
}

Report report_of(const Failure& failure) {
  return {failure.status(), fmt::format("weft: {}", failure.what())};
}

Report report_of_exit(const Failure& failure, pid_t pid, int wait_status, bool lost_peer) {
  Report report = report_of(failure);
  report.from = pid;
  report.standing = WIFSIGNALED(wait_status) && lost_peer ? Standing::killed_after_loss
                                                          : standing_of(report.status, lost_peer);
  return report;
}

void Ending::report(const Report& report, int signal, Clock::duration grace) {
  if (!since_) {
    since_ = Clock::now();
    kill_time_ = *since_ + grace;
    held_back_ = report;
    if (report.standing != Standing::own) {
      find_suspects();
    }
    if (suspects_.empty()) {
      pronounce();
    }
    for (const Job& job : jobs_) {
      job.signal(signal, suspects_);
      // A stopped rank could not act on it.
      job.signal(SIGCONT);
    }
  } else if (held_back_ && report.standing < held_back_->standing &&
             std::ranges::count(suspects_, report.from) != 0) {
    held_back_ = report;
    if (report.standing == Standing::own) {
      pronounce();
    }
  }
}

void Ending::find_suspects() {
  for (const Job& job : jobs_) {
    std::ranges::copy(job.dying_ranks(), std::back_inserter(suspects_));
  }
  if (parent_ != 0 && life_of(parent_) != Life::alive) {
    suspects_.push_back(parent_);
  }
}

void Ending::note_exit(pid_t pid) {
  parent_ = pid == parent_ ? 0 : parent_;
  std::erase(suspects_, pid);
  if (suspects_.empty()) {
    pronounce();
  }
}

void Ending::note_failure(const Report& report) {
  if (!status_) {
    status_ = report.status;
    output_.say(report.line);
  }
}

/// The ranks go on until they write again, since they may have results to save elsewhere.
void Ending::note_lost_output() {
  output_lost_ = true;
  status_ = status_.value_or(failed);
}

void Ending::pronounce() {
  suspects_.clear();
  if (const std::optional<Report> verdict = std::exchange(held_back_, std::nullopt)) {
    status_ = status_.value_or(verdict->status);
    const bool follows_from_loss = output_lost_ && verdict->status == signalled + SIGPIPE;
    if (!verdict->line.empty() && !follows_from_loss) {
      output_.say(verdict->line);
    }
  }
}

void Ending::kill_rest() {
  kill_time_.reset();
  // A rank that is exiting keeps its status, however long it takes. A script that has outlived its
  // program now gets ours, which says nothing.
  std::erase_if(suspects_,
                [&](pid_t pid) { return pid == parent_ || life_of(pid) != Life::exiting; });
  if (suspects_.empty()) {
    pronounce();
  }
  for (const Job& job : jobs_) {
    job.signal(SIGKILL);
  }
}

}  // namespace weft::mpirun
