// mpirun and mpiexec: reads the command line, checks the settings, and runs the job on this
// machine or hands it over.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cluster/cluster.hpp"
#include "collector/role.hpp"
#include "command/command.hpp"
#include "foreign_settings.hpp"
#include "job.hpp"
#include "machine/process.hpp"
#include "machine/rank_environment.hpp"
#include "machine/streams.hpp"
#include "mca/components/launch.hpp"
#include "mca/report.hpp"
#include "placement/machine.hpp"
#include "placement/this_machine.hpp"
#include "profile/reports/publish.hpp"
#include "runtime/collector/protocol.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "supervisor.hpp"
#include "support/prefix.hpp"
#include "system/process_view.hpp"
#include "system/roomy_stack.hpp"

namespace weft::mpirun {
namespace {

/// Checks the parameters once for the whole job, and turns them into variables for the ranks.
bool apply_settings(Command& command) {
  LaunchOptions options{.tune_files = command.tune_files};
  for (const Assignment& parameter : command.parameters) {
    options.parameters.push_back({parameter.name, parameter.value});
  }
  if (command.explain) {
    options.parameters.push_back({"mca_base_explain", "true"});
  }
  for (const Assignment& variable : command.environment) {
    options.variables.push_back({variable.name, variable.value});
  }
  add_foreign_settings(command, options);
  const LaunchSettings settings = prepare_launch(options);
  for (const auto* lines : {&settings.warnings, &settings.errors, &settings.explanation}) {
    std::for_each(lines->begin(), lines->end(), warn);
  }
  command.environment.clear();
  for (const NamedValue& variable : settings.environment) {
    command.environment.push_back({variable.name, variable.value});
  }
  return settings.errors.empty();
}

Environment environment_for_ranks(const Command& command) {
  Environment environment = read_environment(environ);
  for (const Assignment& variable : command.environment) {
    environment[variable.name] = variable.value;
  }
  environment[launcher_pid_variable] = std::to_string(getpid());
  environment[launcher_pid_namespace_variable] = std::to_string(namespace_number("pid"));
  return environment;
}

[[noreturn]] void run_here(Command& command) {
  const Trap trap(command.abi);
  const ProcessStarter starter;
  std::string root_of_singleton = read_environment(environ)[collector::root_variable];
  leave_outer_job();
  Site site{.command = command,
            .starter = starter,
            .trap = trap,
            .environment = environment_for_ranks(command)};

  // From here on our environment is ours alone. The PMIx server uses hwloc too.
  const QuietHwloc quiet;
  const Layout layout = command.singleton_socket ? layout_without_ranks() : lay_out(command);
  const long ranks = count_ranks(command.programs);
  for (const auto& [option, rank] : {std::pair("--stdin", command.input_rank),
                                     std::pair("-output-from", command.output.only_rank)}) {
    if (!command.singleton_socket && rank >= ranks) {
      give_up(wrong_usage, "{} names rank {}, but the last rank is {}", option, *rank, ranks - 1);
    }
  }
  site.cpus = layout.usable;
  site.environment[launcher_cpus_variable] = std::to_string(layout.cpus_to_share());
  site.universe_size = command.universe_size.value_or(std::max<long>(layout.slots, ranks));

  // It is never destroyed, since its threads run until the process ends.
  auto* supervisor = new Supervisor(site);
  if (command.singleton_socket) {
    supervisor->serve_singleton(Descriptor(*command.singleton_socket),
                                std::move(root_of_singleton));
  } else {
    supervisor->start(layout.ranks);
  }
  _exit(supervisor->run());
}

int run_command(const std::vector<std::string>& words) {
  std::optional<Command> command = parse_command_line(words);
  if (!command) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      give_up(failed, "cannot write to standard output: {}", system_reason());
    }
    return 0;
  }
  if (command->singleton_socket) {
    // Its settings reach the jobs that it spawns with the rest of its environment.
    fcntl(*command->singleton_socket, F_SETFD, FD_CLOEXEC);
    run_here(*command);
  }
  if (!apply_settings(*command)) {
    return wrong_usage;
  }
  check_writable(wanted_profile_output());
  follow_foreign_settings(*command);
  if (needs_cluster(*command)) {
    leave_outer_job();
    // The thread that forwards output may still be running.
    _exit(hand_over(*command));
  }
  run_here(*command);
}

int run(const std::vector<std::string>& words) {
  if (!words.empty() && words.front() == start_rank_option) {
    become_rank({words.begin() + 1, words.end()});
  }
  if (!words.empty() && words.front() == relay_spawned_option) {
    relay_spawned({words.begin() + 1, words.end()});
  }
  guard_standard_streams();
  const RoomyThreads roomy;
  if (!words.empty() && words.front() == collector::role_option) {
    become_collector();
  }
  return on_roomy_stack([&] { return run_command(words); });
}

}  // namespace
}  // namespace weft::mpirun

int main(int count, char** words) {
  try {
    return weft::mpirun::run({words + std::min(count, 1), words + count});
  } catch (const std::exception& error) {
    weft::warn(error.what());
    const auto* failure = dynamic_cast<const weft::mpirun::Failure*>(&error);
    _exit(failure != nullptr ? failure->status() : weft::mpirun::failed);
  }
}
