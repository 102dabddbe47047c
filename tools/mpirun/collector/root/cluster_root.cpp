// The ways in which such a job ends, and what is printed at each.
#include "collector/root/cluster_root.hpp"

#include <algorithm>

#include "picture/text.hpp"
#include "profile/reports/publish.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

/// Within this time a launcher has killed all ranks, if it kills them at once.
constexpr std::chrono::milliseconds time_to_kill_all{200};

/// For a picture while no rank waits for the root. Once ranks have begun to die, prterun forwards
/// output for a quarter of a second.
constexpr std::chrono::milliseconds time_to_be_heard{120};

constexpr const char* termination_news = "SIGTERM ends the job";

bool is_final(const JobProfile& job) {
  return std::ssize(job.ranks) == job.size &&
         std::ranges::all_of(job.ranks,
                             [](const RankProfile& rank) { return rank.finalized || rank.died; });
}

}  // namespace

ClusterRoot::ClusterRoot(RootPort port, Descriptor own_collector, ClusterPlan plan)
    : plan_(std::move(plan)),
      jobs_(std::move(port), std::move(own_collector), plan_warden()),
      root_(jobs_, {.command = plan_.command,
                    .stacks = plan_.stacks,
                    .on_deadlock = [this](const Deadlock& deadlock) { on_deadlock(deadlock); }}) {
  in_background([this] { attend_to_mishap(); });
}

/// A collector's standard error is rank 0's, which the launcher stops reading if that rank dies.
WardenPlan ClusterRoot::plan_warden() {
  if (plan_.end_jobs) {
    return {plan_.say, plan_.has_relays, plan_.end_jobs};
  }
  return {[this](std::string line) { jobs_.relay({std::move(line)}); }};
}

void ClusterRoot::on_deadlock(const Deadlock& deadlock) {
  const std::lock_guard lock(mutex_);
  plan_.say("weft: " + deadlock.report);
  if (deadlock.ends_jobs) {
    root_.stop_judging();
    let_ranks_go();
    plan_.end_jobs ? plan_.end_jobs() : jobs_.condemn();
  }
}

/// Only the first mishap is told of: the launcher answers it by ending the other ranks.
void ClusterRoot::attend_to_mishap() {
  const Mishap mishap = jobs_.await_mishap();
  const std::lock_guard lock(mutex_);
  if (is_concluded_) {
    return;
  }
  if (mishap == Mishap::termination) {
    has_told_of_termination_ = true;
    report(termination_news);
  }
  const auto deadline = RemoteJobs::Clock::now() + time_to_kill_all;
  let_ranks_go();
  if (mishap == Mishap::death && jobs_.await_killing(deadline - RemoteJobs::Clock::now()) &&
      was_killed_while_waiting()) {
    has_told_of_termination_ = true;
    report("ranks of the job have been killed");
  }
}

/// That is all that collectors see of a SIGTERM to srun, and may be all of one to ranks that are
/// not profiled.
bool ClusterRoot::was_killed_while_waiting() {
  return std::ranges::any_of(jobs_.picture({}), [](const JobPicture& job) {
    return std::ranges::any_of(
        job.ranks, [](const RankPicture& rank) { return rank.state.statement.has_value(); });
  });
}

void ClusterRoot::conclude(const std::string& news) {
  root_.stop_judging();
  const std::lock_guard lock(mutex_);
  if (!news.empty()) {
    report(news);
  }
  let_ranks_go();
}

void ClusterRoot::note_termination() {
  root_.stop_judging();
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_told_of_termination_, true)) {
    report(termination_news);
  }
  let_ranks_go();
}

void ClusterRoot::stop_printing(bool after_mishap) {
  if (after_mishap) {
    attend_to_mishap();
  }
  const std::lock_guard lock(mutex_);
  plan_.say = [this](std::string lines) { jobs_.relay({std::move(lines)}); };
}

void ClusterRoot::report(const std::string& news) {
  if (plan_.end_jobs || plan_.is_profiled) {
    plan_.say("weft: " + news + root_.describe());
    return;
  }
  std::string lines = "weft: " + news;
  for (const std::string& line :
       picture_in_words(jobs_.picture({.patience = time_to_be_heard}), {}, Occasion::any)) {
    lines += "\n  " + line;
  }
  plan_.say(std::move(lines));
}

void ClusterRoot::let_ranks_go() {
  is_concluded_ = true;
  warden().fall_silent();
  if (plan_.is_profiled && plan_.end_jobs) {
    // They are kept, in case the collectors are killed with their ranks.
    jobs_.profiles();
  } else if (plan_.is_profiled) {
    publish();
  }
  jobs_.release_ranks();
}

/// Ranks may all finalize after a mishap. Their whole profile then follows the first.
bool ClusterRoot::publish() {
  const std::vector<JobProfile> profiles = jobs_.profiles();
  if (profiles.empty()) {
    plan_.say("weft: there is no profile: no rank got through MPI_Init, or no node reached mpirun");
    return true;
  }
  if (std::exchange(has_published_, true) && !std::ranges::all_of(profiles, is_final)) {
    return true;
  }
  const Publication publication = publish_profile(profiles, wanted_profile_output());
  plan_.say(publication.screen);
  return publication.files_are_whole;
}

bool ClusterRoot::finish_after_launcher(bool has_failed) {
  root_.stop_judging();
  if (has_failed || plan_.has_relays) {
    jobs_.await_all_over(time_to_kill_all);
  }
  if (jobs_.has_had_mishap()) {
    attend_to_mishap();
  }
  const std::lock_guard lock(mutex_);
  is_concluded_ = true;
  return !plan_.is_profiled || publish();
}

void ClusterRoot::finish_with_own_node() {
  // The launcher waits for the root's standard error, and may end the other ranks only after that.
  if (jobs_.await_own_node()) {
    jobs_.await_other_nodes(plan_.is_profiled);
  }
  if (jobs_.has_had_mishap()) {
    attend_to_mishap();
  }
  const std::lock_guard lock(mutex_);
  is_concluded_ = true;
  if (plan_.is_profiled) {
    publish();
  }
  jobs_.dismiss_own_node();
}

}  // namespace weft::mpirun
