// mpirun as the warden of its ranks: it tells them who has died or ended, and with `mpi_ft_enable`
// lets the jobs outlive a death.
//
// A death is told only once the process can do nothing more, since survivors then reuse the buffers
// that it was copying to. It is named once, when the most is known of it, which may be later.
#pragma once

#include <poll.h>

#include <list>
#include <map>
#include <optional>
#include <string>

#include "ending.hpp"
#include "job.hpp"
#include "watch/fate_book.hpp"

namespace weft::mpirun {

class Warden {
 public:
  Warden(std::list<Job>& jobs, Output& output, const Ending& ending);

  /// That of the process which has started this mpirun in order to spawn.
  void serve_singleton(const std::string& name_space) { singleton_name_space_ = name_space; }

  void on_plea(const Client& client, const Plea& plea);
  void on_finalized(const Job& job, int rank);
  /// Returns whether it was a death that the jobs outlive, and needs no other judgement.
  bool on_exit(Job& job, int rank, int wait_status);
  /// The same for the process that this mpirun serves, if that has gone.
  bool on_singleton_exit(bool has_finalized);
  /// Calls off a job that is on probation. Only its first death is named, as we cause the others.
  void on_early_death(Job& job, std::string_view death);
  /// Tells of the ranks that have crashed, and are still writing their reports or cores.
  void look_for_crashes();

  void add_awaited(std::vector<pollfd>& awaited) const;
  std::optional<Clock::time_point> next_deadline() const;
  /// Follows the programs behind scripts.
  void advance(Mailbox& mailbox);

  bool outlives_deaths() const { return survives_; }
  std::size_t deaths() const { return book_.deaths().size(); }
  std::optional<int> failing_status() const { return failing_status_; }
  /// Once the jobs are over: their failure, if ranks have died and none has ended well.
  std::optional<Failure> judge_survivors() const;

 private:
  /// What is known of a process beyond its Rank.
  struct Ward {
    /// A pidfd, if the program that uses MPI is not the process that we started.
    Descriptor program{};
    /// That program had been reaped before we could look at it.
    bool has_vanished = false;
    /// Why we have killed it, as the rest of a sentence.
    std::string cause{};
    /// When to name a death behind a script that has not exited with it.
    std::optional<Clock::time_point> naming_time{};
    bool is_named = false;
    /// From a rank that has lost it, and when that is to be acted on.
    std::optional<Plea> accusation{};
    std::optional<Clock::time_point> trial_time{};

    bool program_has_gone() const;
  };

  Job* find_job(weft_process_name process) const;
  bool keeps(weft_process_name process) const;
  std::string describe(weft_process_name process) const;
  void listen(const Plea& plea);
  void watch(weft_process_name process, weft_process_name asker);
  void suspect(weft_process_name process, const Plea& plea);
  void try_suspect(weft_process_name process, Ward& ward);
  void abort(const Plea& plea);
  void kill(weft_process_name process, const std::string& cause);
  void on_program_exit(weft_process_name process, Ward& ward);
  void name_program(weft_process_name process, Ward& ward);
  void note_end(weft_process_name process);
  void tell_death(weft_process_name process, const std::string& how);
  void tell(weft_process_name hearer, std::span<const Fate> fates) const;
  void name_death(Ward& ward, const Failure& failure);

  std::list<Job>& jobs_;
  Output& output_;
  const Ending& ending_;
  const bool survives_;
  FateBook book_;
  std::map<ProcessKey, Ward> wards_;
  std::string singleton_name_space_;
  /// It chooses its own name, which comes with its first plea.
  std::optional<std::pair<weft_process_name, Client>> singleton_;
  /// That of the last abort, or else of the first death.
  std::optional<int> failing_status_;
  bool has_survivor_ = false;
  bool has_warned_of_option_ = false;
};

}  // namespace weft::mpirun
