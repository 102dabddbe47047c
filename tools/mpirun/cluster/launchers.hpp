// The command lines of the other launchers, and running them.
#pragma once

#include <span>

#include "command/command.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

/// A little under what Linux allows.
inline constexpr std::size_t longest_argument = 128'000;

/// The arguments of each launcher, without its name. In a job of several programs every one must
/// have its count of ranks. Both throw a Failure for an option that the launcher cannot honour.
Names prterun_arguments(const Command& command);
Names srun_arguments(const Command& command);

/// The command that a launcher starts on each host, so that it becomes a rank of one of `programs`.
Names rank_command(const Command& command, std::span<const Program> programs);

/// The hosts that a program may use; none for any of the allocation's.
inline const std::vector<Host>& hosts_of(const Program& program, const Command& command) {
  return program.hosts.empty() ? command.hosts : program.hosts;
}

/// The sum of the hosts' slots, if there are hosts and each has a count.
std::optional<long> known_slots(const std::vector<Host>& hosts);

/// For each program, the host of each of its ranks. Hosts are filled in turn, or get one rank in
/// turn when mapping by node, and all are gone through again while ranks are left.
std::vector<Names> deal_hosts(const Command& command);

/// Runs a launcher, passes signals on to it and holds it to the time limit. Returns the status for
/// mpirun to exit with.
int run_launcher(const Names& words, const Command& command);

/// Replaces this process. Throws a Failure if that fails.
[[noreturn]] void execute(const std::string& path, const Names& words);

inline void append(Names& words, const Names& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace weft::mpirun
