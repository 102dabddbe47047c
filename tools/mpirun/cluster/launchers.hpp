// The command lines of the other launchers, and running them.
#pragma once

#include <algorithm>
#include <span>

#include "cluster/cluster.hpp"
#include "collector/wire/port.hpp"
#include "command/command.hpp"
#include "command/hosts.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

/// A little under what Linux allows.
inline constexpr std::size_t longest_argument = 128'000;

/// The arguments of each launcher, without its name. In a job of several programs every one must
/// have its count of ranks. Both throw a Failure for an option that the launcher cannot honour.
Names prterun_arguments(const Command& command);
Names srun_arguments(Command command);

/// prterun would take these variables for its own parameters, and fail on many that suit a site's
/// Open MPI. They reach the ranks by its command line.
inline bool is_kept_from_prterun(std::string_view name) {
  return name.starts_with("OMPI_MCA_");
}

/// The command that a launcher starts on each host, so that it becomes a rank of one of `programs`.
Names rank_command(const Command& command, std::span<const Program> programs);

/// Whether `test` holds for a host that some program may use.
bool any_host(const Command& command, const auto& test) {
  return std::ranges::any_of(command.programs, [&](const Program& program) {
    return std::ranges::any_of(hosts_of(program, command), test);
  });
}

/// For each program, the host of each of its ranks. Without seats, hosts are filled in turn, or get
/// one rank in turn when mapping by node, and all are gone through again while ranks are left. A
/// host with no count has one slot. Throws a Failure if the ranks pass a limit.
std::vector<std::vector<const Host*>> deal_hosts(const Command& command);

/// Whether a launcher that fills each host in turn, or gives each an equal number, would differ
/// from `deal_hosts`: in the order of Hydra's lists, or by giving a host more than its slots.
bool slots_decide_order(const Command& command);

/// Whether -ppn leaves ranks over after one turn round so many hosts.
bool goes_round_hosts(const Command& command, std::size_t hosts);

/// Runs a launcher, passes signals on to it, holds it to the time limit, and is the root of the
/// collectors that call at `port`. Returns the status for mpirun to exit with.
int run_launcher(const LauncherCall& call, const Command& command, RootPort port);

/// A launcher's standard error, less PRRTE's complaints about things that do no harm.
std::string without_false_alarms(std::string_view text);

/// Replaces this process. Throws a Failure if that fails.
[[noreturn]] void execute(const std::string& path, const Names& words);

inline void append(Names& words, const Names& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace weft::mpirun
