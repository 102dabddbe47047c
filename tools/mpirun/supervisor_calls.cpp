// What the supervisor does when a rank calls on the PMIx server.
#include <algorithm>

#include "admission.hpp"
#include "machine/life.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "supervisor.hpp"

namespace weft::mpirun {

Job* Supervisor::job_of(const Client& client) {
  const auto job = std::find_if(jobs_.begin(), jobs_.end(), [&](const Job& candidate) {
    return candidate.name_space() == client.name_space;
  });
  return job == jobs_.end() ? nullptr : &*job;
}

void Supervisor::on_connected(const Client& client) {
  if (Job* job = job_of(client)) {
    job->rank(client.rank).stage = Rank::Stage::in_mpi;
    // A script's next program may die before it has come to the board.
    if (Board& board = job->board(); board.is_resting(client.rank) &&
                                     board.pid_of(client.rank) != 0 &&
                                     life_of(board.pid_of(client.rank)) != Life::alive) {
      board.end_rest(client.rank);
    }
    if (!warden_.outlives_deaths()) {
      job->note_arrival(client.rank);
    }
    if (const std::optional<Failure> absence = job->judge_absence();
        absence && !job->is_on_probation()) {
      fail_jobs(*absence);
    }
  } else if (singleton_ && singleton_->name_space.name() == client.name_space) {
    singleton_->finalized = false;
  }
}

void Supervisor::on_finalized(const Client& client) {
  if (Job* job = job_of(client)) {
    job->rank(client.rank).stage = Rank::Stage::finalized;
    warden_.on_finalized(*job, client.rank);
  } else if (singleton_ && singleton_->name_space.name() == client.name_space) {
    singleton_->finalized = true;
  }
}

void Supervisor::on_abort(const Client& client, int status, const std::string& line) {
  Job* job = job_of(client);
  if (job != nullptr && job->is_on_probation()) {
    job->call_off(line);
    return;
  }
  const int exit_status = exit_status_for(status);
  if (job == nullptr) {
    // A singleton has printed its own line, unless it has lost a peer.
    const Standing standing = standing_of(exit_status, false);
    ending_.report({exit_status, standing == Standing::own ? "" : line, standing});
    return;
  }
  Rank& rank = job->rank(client.rank);
  rank.stage = Rank::Stage::aborted;
  if (!ending_.since() && job->board().has_lost_peer(client.rank) &&
      !job->board().has_begun(client.rank)) {
    start_has_failed_ = true;
  }
  ending_.report({exit_status, job->attribute(client.rank, line),
                  standing_of(exit_status, job->board().has_lost_peer(client.rank)), rank.pid});
}

void Supervisor::on_spawn(const std::vector<Program>& programs, const SpawnAnswer& answer) {
  Job* job = nullptr;
  try {
    check_spawnable(programs);
    if (ending_.since()) {
      give_up(failed, "the job is being ended");
    }
    job = &add_job(programs);
    job->await_arrival(answer);
    job->start(output_, routing_, {}, std::nullopt);
  } catch (const Failure& failure) {
    job != nullptr ? job->call_off(failure.what()) : answer.refused(failure.what());
  }
}

}  // namespace weft::mpirun
