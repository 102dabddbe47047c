// Jobs on several machines. mpirun starts nothing remotely: it hands the job to PRRTE's prterun or
// Slurm's srun, which start each rank on its host through `mpirun --start-rank`.
#pragma once

#include "command/command.hpp"

namespace weft::mpirun {

/// Whether the job names other machines, or belongs to an allocation that has others. Call it once
/// the settings are read. It settles the job's hosts, and fills in the allocation's where srun will
/// not.
bool needs_cluster(Command& command);

struct LauncherCall {
  std::vector<std::string> words;
  bool is_prterun = false;
};

/// The other launcher's command line. Throws a Failure if it is missing, or cannot do what is
/// asked.
LauncherCall launcher_call(Command& command);

/// Runs the job under the other launcher, and returns mpirun's exit status.
int hand_over(Command& command);

/// As the first word, makes mpirun call `become_rank` with the rest.
inline constexpr const char* start_rank_option = "--start-rank";

/// Does for one rank what the other launchers do differently or not at all, and executes its
/// program. `words` name that program, or all of the job's.
[[noreturn]] void become_rank(std::vector<std::string> words);

/// As the first word, makes mpirun call `relay_spawned` with the rest.
inline constexpr const char* relay_spawned_option = "--relay-spawned";

/// `words` are "merged" or "apart", for the two streams, and then a command to execute.
[[noreturn]] void relay_spawned(const std::vector<std::string>& words);

}  // namespace weft::mpirun
