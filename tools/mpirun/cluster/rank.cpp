// `mpirun --start-rank`: the command that another launcher starts for each rank. It gives programs
// their own variables, folders and search paths in the same way under every launcher, and with no
// shell or configuration file between that could reread their arguments.
#include <unistd.h>

#include <cstdlib>

#include "cluster/allocation.hpp"
#include "cluster/binding.hpp"
#include "cluster/cluster.hpp"
#include "cluster/launchers.hpp"
#include "cluster/relay.hpp"
#include "command/variables.hpp"
#include "command/words.hpp"
#include "machine/process.hpp"
#include "machine/redirect.hpp"
#include "machine/trap.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "support/prefix.hpp"

namespace weft::mpirun {
namespace {

/// srun would take a lone colon for its own, so such words travel with one colon more.
bool is_colons(const std::string& word) {
  return !word.empty() && word.find_first_not_of(':') == std::string::npos;
}

const Program& own_program(const std::vector<Program>& programs) {
  if (programs.size() == 1) {
    return programs.front();
  }
  long rank = parse_number(variable_text("PMIX_RANK"), "PMIX_RANK", 0);
  for (const Program& program : programs) {
    rank -= program.ranks.value_or(1);
    if (rank < 0) {
      setenv(application_number_variable, std::to_string(&program - programs.data()).c_str(), 1);
      return program;
    }
  }
  give_up(failed, "the launcher started more ranks than the programs have");
}

/// prterun notices that it has lost a daemon, but srun would wait for its tasks for ever.
void report_lost_daemon() {
  if (is_slurm_task()) {
    const std::string step = variable_text("SLURM_JOB_ID") + "." + variable_text("SLURM_STEP_ID");
    execlp("scancel", "scancel", step.c_str(), nullptr);
  }
}

/// Sets under srun the variables that prterun sets for wrapper scripts.
void describe_slurm_task() {
  if (!is_slurm_task()) {
    return;
  }
  const std::vector<int> tasks = counts_per_node("SLURM_STEP_TASKS_PER_NODE");
  const int node = parse_number(variable_text("SLURM_NODEID"), "SLURM_NODEID", 0);
  setenv("OMPI_COMM_WORLD_RANK", variable_text("SLURM_PROCID").c_str(), 1);
  setenv("OMPI_COMM_WORLD_SIZE", variable_text("SLURM_STEP_NUM_TASKS").c_str(), 1);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", variable_text("SLURM_LOCALID").c_str(), 1);
  setenv("OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(tasks.at(node)).c_str(), 1);
}

}  // namespace

Names rank_command(const Command& command, std::span<const Program> programs) {
  Names words = {installation_prefix() + "/bin/mpirun", start_rank_option};
  const auto add_if_given = [&](const char* option, const std::string& value) {
    if (!value.empty()) {
      append(words, {option, value});
    }
  };
  append(words, binding_options(command));
  append(words, {"--abi", command.abi});
  if (!command.output.is_plain()) {
    words.emplace_back("--relayed");
  }
  if (command.output.merge_errors) {
    words.emplace_back("--merge-stderr-to-stdout");
  }
  for (const Program& program : programs) {
    if (&program != programs.data()) {
      words.emplace_back(":");
    }
    add_if_given("-n", programs.size() > 1 ? std::to_string(*program.ranks) : "");
    add_if_given("--wdir", program.directory);
    add_if_given("--path", program.search_path);
    add_if_given("--envexcl", joined(withheld_variables(program, command), ","));
    for (const Assignment& variable : program.environment) {
      append(words, {"--env", variable.name + "=" + variable.value});
    }
    words.emplace_back("--");
    append(words, program.arguments);
  }
  for (std::string& word : words) {
    word += is_colons(word) ? ":" : "";
  }
  return words;
}

void become_rank(Names words) {
  for (std::string& word : words) {
    word.erase(0, is_colons(word) ? 1 : 0);
  }
  const Command command = parse_command_line(words).value();
  const Program& program = own_program(command.programs);
  for (const std::string& name : program.withheld) {
    unsetenv(name.c_str());
  }
  describe_slurm_task();
  bind_own_rank(command);
  for (const Assignment& variable : program.environment) {
    setenv(variable.name.c_str(), variable.value.c_str(), 1);
  }
  const std::string path = find_program(program, read_environment(environ));
  if (!program.directory.empty()) {
    if (chdir(program.directory.c_str()) != 0) {
      give_up(failed, "cannot enter {}: {}", program.directory, system_reason());
    }
    const std::unique_ptr<char, decltype(&std::free)> folder(getcwd(nullptr, 0), std::free);
    setenv("PWD", folder ? folder.get() : program.directory.c_str(), 1);
  }
  if (command.output.merge_errors) {
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }
  Environment environment = read_environment(environ);
  set_redirect(environment, command.abi);
  adopt_environment(environment);
  Trap trap;
  trap.set_for_this_process(report_lost_daemon);
  if (command.output.relayed) {
    start_relay(command.output.merge_errors);
  }
  execute(path, program.arguments);
}

}  // namespace weft::mpirun
