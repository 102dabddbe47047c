// One MPI_COMM_WORLD that mpirun runs: the first, or one that was spawned.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "command/command.hpp"
#include "machine/output.hpp"
#include "machine/process.hpp"
#include "machine/routing.hpp"
#include "machine/trap.hpp"
#include "placement/cpus.hpp"
#include "server.hpp"
#include "watch/board.hpp"
#include "watch/node_jobs.hpp"

namespace weft::mpirun {

/// What every job of one mpirun shares.
struct Site {
  const Command& command;
  const ProcessStarter& starter;
  const Trap& trap;
  Environment environment;
  Cpus cpus;
  int universe_size = 1;
};

struct Rank {
  enum class Stage { started, in_mpi, finalized, aborted };

  int program = 0;
  pid_t pid = 0;  ///< Also the number of its process group.
  Stage stage = Stage::started;
  bool running = false;
  /// The other ranks have been told so. A script may outlive its program, and still be running.
  bool is_dead = false;
  bool has_arrived = false;   ///< See `await_arrival`.
  bool group_exists = false;  ///< It, or a process that it started, is still there.
};

class Job {
 public:
  /// Every program must have its count of ranks. Throws a Failure if one cannot be found.
  Job(int number, std::vector<Program> programs, const Site& site, int universe_size);

  /// `binding` has each rank's CPUs, or is empty. After a Failure some ranks may be running.
  void start(Output& output, Routing& routing, const std::vector<Cpus>& binding,
             std::optional<int> input_rank);

  const std::string& name_space() const { return name_space_.name(); }
  std::uint64_t id() const { return id_; }
  weft_process_name name_of(int index) const { return {id_, static_cast<std::uint64_t>(index)}; }
  int number() const { return number_; }
  long size() const { return static_cast<long>(ranks_.size()); }
  Rank& rank(int index) { return ranks_.at(index); }
  Rank* find_running(pid_t pid);
  const Board& board() const { return *board_; }
  Board& board() { return *board_; }
  JobProfile profile() const { return {number_, static_cast<int>(size()), board_->profiles()}; }
  NodeJob as_watched() const;
  Origin origin_of(int index) const;

  /// Signals every rank, and the processes that it started.
  void signal(int number, std::span<const pid_t> spared = {}) const;
  static void signal(const Rank& rank, int number);
  /// The pids of the ranks that have yet to be reaped, but whose programs have died or are dying.
  std::vector<pid_t> dying_ranks() const;
  bool is_running() const;
  void note_death(int index);
  /// Whether anything is left in the ranks' process groups.
  bool has_processes();

  /// "rank 3 (solver)", or "rank 0 of spawned job 2 (worker)".
  std::string describe(const Rank& rank) const;
  /// The line with which a rank aborted, made to say which job it came from.
  std::string attribute(int rank, const std::string& line) const;

  /// What is wrong with a rank's end, given its status from waitpid.
  std::optional<Failure> judge_exit(const Rank& rank, int wait_status) const;
  /// The failure of a job in which some ranks wait in MPI_Init for one that has left.
  std::optional<Failure> judge_absence() const;

  /// A spawned job is its parent's concern until every rank has reached MPI_Init, or in a job that
  /// outlives deaths is through its meetings. A failure before that is an error from
  /// MPI_Comm_spawn, and ends no other job.
  void await_arrival(SpawnAnswer answer) { answer_ = std::move(answer); }
  bool is_on_probation() const { return answer_ || called_off_; }
  bool is_called_off() const { return called_off_; }
  void note_arrival(int index);
  void call_off(const std::string& problem);

 private:
  Environment environment_of(const Program& program) const;
  std::vector<std::vector<Route>> make_routes(Routing& routing) const;

  int number_;  ///< From 1, in order of starting.
  const Site& site_;
  std::vector<Program> programs_;
  std::vector<std::string> paths_;
  std::vector<Rank> ranks_;
  Namespace name_space_;
  std::uint64_t id_;  ///< As in a `weft_process_name`.
  std::shared_ptr<Board> board_;
  std::optional<SpawnAnswer> answer_;
  bool called_off_ = false;
};

}  // namespace weft::mpirun
