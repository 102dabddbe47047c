// Choosing between this machine, prterun and srun.
#include "cluster/cluster.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cluster/allocation.hpp"
#include "cluster/batch.hpp"
#include "cluster/launchers.hpp"
#include "cluster/relay.hpp"
#include "command/hosts.hpp"
#include "machine/process.hpp"
#include "machine/streams.hpp"
#include "mca/profile_settings.hpp"
#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "placement/seats.hpp"
#include "runtime/collector/protocol.hpp"
#include "runtime/launcher/launch_protocol.hpp"

namespace weft::mpirun {
namespace {

bool in_slurm() {
  return !variable_text("SLURM_JOB_ID").empty();
}

/// The first host named that is not this machine, or null.
const Host* other_machine(const Command& command) {
  for (const Program& program : command.programs) {
    for (const Host& host : hosts_of(program, command)) {
      if (!is_this_machine(host.name)) {
        return &host;
      }
    }
  }
  return nullptr;
}

std::optional<std::string> installed(const std::string& name) {
  try {
    return find_program({.arguments = {name}}, read_environment(environ));
  } catch (const Failure&) {
    return std::nullopt;
  }
}

[[noreturn]] void explain_missing_launcher(const Command& command, const std::string& wanted) {
  const Host* const other = other_machine(command);
  const std::string need = other != nullptr ? fmt::format("'{}' is another machine", other->name)
                                            : (in_slurm() ? "this is a Slurm allocation"
                                                          : "runtime_launcher is " + wanted);
  if (wanted == "srun") {
    give_up(not_found, "{}, but Slurm's srun is not in PATH", need);
  }
  give_up(not_found,
          "{}, but {} was not found. Install PRRTE on every host (conda-forge's openmpi includes "
          "it), and put prterun in PATH or name it in runtime_prterun; or {}",
          need, in_quotes(text_setting("runtime_prterun")),
          in_slurm() ? "put Slurm's srun in PATH"
                     : "use a launcher that speaks PMIx, such as Slurm's srun or PALS's 'mpiexec "
                       "--pmi=pmix'");
}

/// A user's own setting stands.
void add_prrte_parameters(Command& command, const std::vector<Assignment>& parameters) {
  for (const Assignment& parameter : parameters) {
    if (variable_text(("PRTE_MCA_" + parameter.name).c_str()).empty() &&
        std::ranges::count(command.prrte_parameters, parameter.name, &Assignment::name) == 0) {
      command.prrte_parameters.push_back(parameter);
    }
  }
}

/// prterun starts 64 daemons, which start the rest. If it loses one of those it says nothing, and
/// exits as that one's remote shell did.
void keep_daemons_in_sight(Command& command) {
  constexpr std::size_t daemons_in_sight = 64;
  std::size_t hosts = command.hosts.size();
  for (const Program& program : command.programs) {
    hosts += program.hosts.size();
  }
  if (hosts > daemons_in_sight) {
    add_prrte_parameters(command, {{"plm_ssh_no_tree_spawn", "1"}});
  }
}

/// What it prints for --version, as in "prterun (PRRTE) 3.0.14". Nothing if that is unclear.
std::optional<int> major_version_of(const std::string& prterun) {
  Pipe pipe = make_pipe();
  const pid_t child = fork();
  if (child == 0) {
    dup2(pipe.writer.get(), STDOUT_FILENO);
    execl(prterun.c_str(), prterun.c_str(), "--version", nullptr);
    _exit(failed);
  }
  pipe.writer = {};
  std::string text(256, '\0');
  text.resize(std::max<ssize_t>(read(pipe.reader.get(), text.data(), text.size()), 0));
  pipe.reader = {};
  if (child > 0) {
    waitpid(child, nullptr, 0);
  }
  const std::size_t digit = text.find_first_of("0123456789", text.find(')'));
  return digit != std::string::npos ? std::optional(std::atoi(&text[digit])) : std::nullopt;
}

void prepare_recovery(Command& command, const std::string& prterun) {
  constexpr int first_to_recover = 3;
  if (major_version_of(prterun).value_or(first_to_recover) < first_to_recover) {
    give_up(failed,
            "{} is too old to let a job outlive a rank; install PRRTE {} or later, or leave out "
            "--with-ft",
            prterun, first_to_recover);
  }
  command.output.needs_statuses = true;
  command.environment.push_back({recovery_variable, "1"});
}

LauncherCall launcher_command(Command& command) {
  const std::string& wanted = text_setting("runtime_launcher");
  if (wanted == "srun" || (wanted == "auto" && in_slurm())) {
    if (const auto srun = installed("srun")) {
      Names words = {*srun};
      append(words, srun_arguments(command));
      // The ranks get srun's environment.
      for (const Assignment& variable : command.environment) {
        setenv(variable.name.c_str(), variable.value.c_str(), 1);
      }
      return {.words = words};
    }
  }
  const auto prterun = wanted == "srun" ? std::nullopt : installed(text_setting("runtime_prterun"));
  if (!prterun) {
    explain_missing_launcher(command, wanted);
  }
  if (integer_setting("mpi_ft_enable") != 0) {
    prepare_recovery(command, *prterun);
  }
  keep_daemons_in_sight(command);
  // A daemon that starts ranks on other threads can miss the end of a short one, and wait for ever.
  add_prrte_parameters(command, {{"odls_base_max_threads", "0"}});
  add_prrte_parameters(command, relay_parameters(command));
  Names words = {*prterun};
  append(words, prterun_arguments(command));
  return {.words = words, .is_prterun = true};
}

bool every_program_names_hosts(const Command& command) {
  return std::ranges::all_of(command.programs, [&](const Program& program) {
    return !hosts_of(program, command).empty();
  });
}

/// Whether the command says all that an allocation could, as `--host localhost:4` does.
bool asks_for_slots_here(const Command& command) {
  return other_machine(command) == nullptr &&
         std::ranges::all_of(command.programs, [&](const Program& program) {
           return known_slots(hosts_of(program, command)).has_value();
         });
}

/// For every scheduler but Slurm, whose srun knows its allocation. Flux comes first, as it may run
/// inside any of the others.
void follow_scheduler(Command& command) {
  if (in_flux()) {
    if (!every_program_names_hosts(command)) {
      require_one_flux_node();
    }
  } else if (const auto batch = asks_for_slots_here(command) ? std::nullopt : read_batch()) {
    explain(fmt::format("{} gives this {} allocation {} slots on {} hosts", batch->variable,
                        batch->scheduler, known_slots(batch->hosts).value_or(0),
                        batch->hosts.size()));
    confine(command, *batch);
    add_prrte_parameters(command, prrte_parameters_for(*batch));
  }
}

/// A rank's own mpirun leaves the allocation alone: the rank's job holds it.
bool is_nested() {
  return !variable_text("PMIX_NAMESPACE").empty();
}

std::vector<Host> allocated_hosts() {
  if (!is_nested() && text_setting("runtime_launcher") != "local") {
    if (in_slurm()) {
      return slurm_hosts();
    }
    if (const auto batch = read_batch()) {
      return batch->hosts;
    }
  }
  return {{.name = own_host_name()}};
}

void display_allocation(const Command& command) {
  std::vector<Host> hosts = command.hosts;
  for (const Program& program : command.programs) {
    for (const Host& host : program.hosts) {
      add_host(hosts, host);
    }
  }
  for (const Host& host : hosts.empty() ? allocated_hosts() : hosts) {
    warn(describe_slots(host));
  }
}

/// Its address is in our own environment too, so that it passes to prterun by name alone.
RootPort open_root_port(Command& command) {
  if (integer_setting("runtime_collector") == 0 && !profile_is_wanted() &&
      integer_setting("mpi_ft_enable") == 0) {
    return {};
  }
  RootPort port = RootPort::open();
  if (port) {
    setenv(collector::root_variable, port.address().c_str(), 1);
    command.environment.push_back({collector::root_variable, port.address()});
  } else {
    explain("mpirun cannot listen for the job's collectors: " + system_reason());
  }
  return port;
}

}  // namespace

bool needs_cluster(Command& command) {
  settle_hosts(command, allocated_hosts);
  const std::string& wanted = text_setting("runtime_launcher");
  if (const Host* const other = other_machine(command); wanted == "local" && other != nullptr) {
    give_up(wrong_usage, "'{}' is another machine, but runtime_launcher is local", other->name);
  }
  if (command.singleton_socket || wanted == "local") {
    return false;
  }
  const bool nested = is_nested();
  if (!nested && !in_slurm() && wanted != "srun") {
    follow_scheduler(command);
  }
  if (wanted != "auto" || other_machine(command) != nullptr) {
    return true;
  }
  if (nested || !in_slurm() || every_program_names_hosts(command)) {
    return false;
  }
  const std::string nodes = variable_text("SLURM_JOB_NODELIST");
  if (nodes.empty() || !(is_this_machine(nodes) || nodes == variable_text("SLURMD_NODENAME"))) {
    return true;
  }
  if (const std::vector<int> tasks = counts_per_node("SLURM_TASKS_PER_NODE"); !tasks.empty()) {
    command.hosts = {{"localhost", tasks.front()}};
  }
  return false;
}

LauncherCall launcher_call(Command& command) {
  if (command.programs.size() > 1) {
    for (Program& program : command.programs) {
      program.ranks = program.ranks.value_or(known_slots(program.hosts).value_or(1));
    }
  }
  if (command.display.allocation) {
    display_allocation(command);
  }
  return launcher_command(command);
}

int hand_over(Command& command) {
  RootPort port = open_root_port(command);
  const LauncherCall call = launcher_call(command);
  explain("handing the job over: " + joined(call.words, " "));
  for (const auto& [name, value] : read_environment(environ)) {
    if (call.is_prterun && is_kept_from_prterun(name)) {
      unsetenv(name.c_str());
    }
  }
  return run_launcher(call, command, std::move(port));
}

}  // namespace weft::mpirun
