// A job in the words of Slurm's srun.
#include <algorithm>
#include <map>
#include <numeric>

#include "cluster/allocation.hpp"
#include "cluster/launchers.hpp"
#include "command/policies.hpp"
#include "mca/report.hpp"

namespace weft::mpirun {
namespace {

/// Asks for a count of ranks on the nodes that Slurm picks. Returns whether they outnumber the
/// CPUs.
bool count_tasks(Names& words, const Command& command, const std::vector<int>& cpus) {
  const long nodes = static_cast<long>(cpus.size());
  const long width = command.mapping.cores_per_rank.value_or(1);
  const std::optional<int> per_node = command.ranks_per_node;
  long ranks = 0;
  for (const Program& program : command.programs) {
    ranks += program.ranks.value_or(per_node.value_or(0) * nodes);
  }
  if (per_node) {
    words.push_back(fmt::format("--ntasks-per-node={}", *per_node));
  }
  if (ranks > 0) {
    words.push_back(fmt::format("--ntasks={}", ranks));
  }
  if (ranks == 0 || nodes == 0) {
    return false;
  }
  const long needed = (ranks + per_node.value_or(1) - 1) / per_node.value_or(1);
  if (per_node && needed > nodes) {
    give_up(wrong_usage, "{} ranks at {} to a host need {} hosts, but the allocation has {}", ranks,
            *per_node, needed, nodes);
  }
  words.push_back(fmt::format("--nodes={}", std::min(needed, nodes)));
  return per_node ? *per_node * width > *std::min_element(cpus.begin(), cpus.end())
                  : ranks * width > std::accumulate(cpus.begin(), cpus.end(), 0L);
}

void place_tasks(Names& words, const Command& command) {
  const std::vector<int> cpus = counts_per_node("SLURM_JOB_CPUS_PER_NODE");
  const Mapping& mapping = command.mapping;
  bool crowded = false;
  if (std::any_of(command.programs.begin(), command.programs.end(),
                  [&](const Program& program) { return !hosts_of(program, command).empty(); })) {
    Names hosts;
    for (const Names& dealt : deal_hosts(command)) {
      append(hosts, dealt);
    }
    const std::string host_list = joined(hosts, ",");
    if (host_list.size() > longest_argument) {
      give_up(wrong_usage, "too many ranks to list the host of each; leave the hosts to Slurm");
    }
    std::map<std::string, long> load;
    for (const std::string& host : hosts) {
      load[host] += mapping.cores_per_rank.value_or(1);
      crowded |= !cpus.empty() && load[host] > *std::min_element(cpus.begin(), cpus.end());
    }
    append(words, {fmt::format("--ntasks={}", hosts.size()), "--distribution=arbitrary",
                   "--nodelist=" + host_list});
  } else {
    crowded = count_tasks(words, command, cpus);
    const Level level = mapping.round_robin.value_or(Level::core);
    words.emplace_back(level == Level::node  ? "--distribution=cyclic"
                       : level > Level::core ? "--distribution=block:cyclic"
                                             : "--distribution=block:block");
  }
  if (crowded) {
    words.emplace_back("--overcommit");
  }
  if (mapping.cores_per_rank) {
    words.push_back(fmt::format("--cpus-per-task={}", *mapping.cores_per_rank));
  }
  if (mapping.ranks_per_part) {
    if (mapping.round_robin != Level::package && mapping.round_robin != Level::core) {
      give_up(wrong_usage, "srun cannot map by {}; use ppr:N:node, ppr:N:package or ppr:N:core",
              mapping.text);
    }
    words.push_back(fmt::format("--ntasks-per-{}={}",
                                mapping.round_robin == Level::core ? "core" : "socket",
                                *mapping.ranks_per_part));
  }
}

const char* slurm_name_of(Level level) {
  switch (level) {
    case Level::hardware_thread:
      return "threads";
    case Level::core:
      return "cores";
    case Level::numa:
      return "ldoms";
    case Level::package:
      return "sockets";
    case Level::node:
      return "none";
    default:
      give_up(wrong_usage, "srun cannot bind to {}; use hwthread, core, numa or package",
              name_of(level));
  }
}

void bind_tasks(Names& words, const Binding& binding) {
  Names choices;
  if (binding.report) {
    choices.emplace_back("verbose");
  }
  if (binding.none || binding.level) {
    choices.emplace_back(slurm_name_of(binding.none ? Level::node : *binding.level));
  }
  if (!choices.empty()) {
    words.push_back("--cpu-bind=" + joined(choices, ","));
  }
}

}  // namespace

Names srun_arguments(const Command& command) {
  if (!command.prrte_parameters.empty()) {
    warn("--prtemca has no effect under srun; --mca runtime_launcher prterun chooses PRRTE");
  }
  Names words = {"--kill-on-bad-exit=1", "--quit-on-interrupt", "--export=ALL"};
  // The site may have chosen one of several versions.
  if (!variable_text("SLURM_MPI_TYPE").starts_with("pmix")) {
    words.emplace_back("--mpi=pmix");
  }
  place_tasks(words, command);
  bind_tasks(words, command.binding);
  words.push_back("--input=" + (command.input_rank ? std::to_string(*command.input_rank) : "none"));
  append(words, rank_command(command, command.programs));
  return words;
}

}  // namespace weft::mpirun
