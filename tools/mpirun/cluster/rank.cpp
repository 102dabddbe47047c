// `mpirun --start-rank`: the command that another launcher starts for each rank. It gives programs
// their own variables, folders and search paths in the same way under every launcher, and with no
// shell or configuration file between that could reread their arguments.
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "cluster/allocation.hpp"
#include "cluster/binding.hpp"
#include "cluster/cluster.hpp"
#include "cluster/launchers.hpp"
#include "cluster/relay.hpp"
#include "command/variables.hpp"
#include "command/words.hpp"
#include "machine/process.hpp"
#include "machine/rank_environment.hpp"
#include "machine/trap.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "support/prefix.hpp"
#include "system/rank_variables.hpp"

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

RankPlace own_place() {
  const auto number = [](const char* name) { return parse_number(variable_text(name), name, 0); };
  if (is_slurm_task()) {
    const int size = number("SLURM_STEP_NUM_TASKS");
    return {number("SLURM_PROCID"), size, number("SLURM_LOCALID"),
            counts_per_node("SLURM_STEP_TASKS_PER_NODE").at(number("SLURM_NODEID")), size};
  }
  // prterun speaks Open MPI's words.
  const PlaceVariables& names = place_variables.front();
  const auto number_or = [&](const char* name, int otherwise) {
    return variable_text(name).empty() ? otherwise : number(name);
  };
  return {number_or(names.rank, 0), number_or(names.size, 1), number_or(names.local_rank, 0),
          number_or(names.local_size, 1), number_or(universe_size_variable, 1)};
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
  Environment environment = read_environment(environ);
  for (const std::string& name : program.withheld) {
    environment.erase(name);
  }
  for (const Assignment& variable : program.environment) {
    environment[variable.name] = variable.value;
  }
  set_for_other_families(environment, own_place(), command.abi);
  adopt_environment(environment);
  bind_own_rank(command);
  const std::string path = find_program(program, environment);
  if (!program.directory.empty()) {
    if (chdir(program.directory.c_str()) != 0) {
      give_up(failed, "cannot enter {}: {}", program.directory, system_reason());
    }
    const std::unique_ptr<char, decltype(&std::free)> folder(getcwd(nullptr, 0), std::free);
    setenv("PWD", folder ? folder.get() : program.directory.c_str(), 1);
  }
  Trap trap(command.abi);
  trap.set_for_this_process(report_lost_daemon);
  if (command.output.relayed) {
    start_relay(command.output.merge_errors);
  } else if (command.output.merge_errors) {
    dup2(STDOUT_FILENO, STDERR_FILENO);
  }
  execute(path, program.arguments);
}

}  // namespace weft::mpirun
