// A job in the words of Slurm's srun.
#include <algorithm>
#include <climits>
#include <map>
#include <numeric>

#include "cluster/allocation.hpp"
#include "cluster/binding.hpp"
#include "cluster/launchers.hpp"
#include "mca/report.hpp"

namespace weft::mpirun {
namespace {

bool names_hosts(const Command& command) {
  return any_host(command, [](const Host& /*host*/) { return true; });
}

/// Gives `change` each host of the job and of its programs.
void change_hosts(Command& command, const auto& change) {
  std::ranges::for_each(command.hosts, change);
  for (Program& program : command.programs) {
    std::ranges::for_each(program.hosts, change);
  }
}

/// Whether ranks follow the hosts in an order that srun has no word for.
bool needs_list_of_hosts(const Command& command, std::size_t nodes) {
  const Mapping& mapping = command.mapping;
  const bool maps_by_node = mapping.round_robin == Level::node;
  const bool ranks_by_node = command.ranking.round_robin == Level::node;
  return (!command.ranking.text.empty() && maps_by_node != ranks_by_node) || mapping.spans_hosts ||
         goes_round_hosts(command, nodes);
}

/// srun's own limits for a socket or a core do not decide how many ranks there are, so "ppr:N:PART"
/// becomes a count for each host.
void count_by_parts(Command& command) {
  const Level level = *command.mapping.round_robin;
  if (level != Level::package && level > Level::core) {
    give_up(wrong_usage, "srun cannot map by {}; use ppr:N:node, ppr:N:package or ppr:N:core",
            command.mapping.text);
  }
  const std::map<std::string, int> parts = parts_of_slurm_nodes(level);
  const auto ranks_on = [&](const auto& node) {
    return static_cast<int>(
        std::min<long>(long{node.second} * *command.mapping.ranks_per_part, INT_MAX));
  };
  const bool alike = std::ranges::all_of(
      parts, [&](const auto& node) { return node.second == parts.begin()->second; });
  if (alike) {
    command.ranks_per_node =
        std::min(command.ranks_per_node.value_or(INT_MAX), ranks_on(*parts.begin()));
    return;
  }
  if (!names_hosts(command)) {
    command.hosts = slurm_hosts();
  }
  change_hosts(command, [&](Host& host) {
    const auto node = parts.find(host.name);
    if (node == parts.end()) {
      give_up(wrong_usage, "'{}' is not in this Slurm allocation", host.name);
    }
    host.slots = ranks_on(*node);
  });
}

/// Gives the job the hosts and counts of slots that srun cannot work out from its options.
void complete_hosts(Command& command, const std::vector<int>& cpus) {
  const Mapping& mapping = command.mapping;
  if (command.ranking.spans_hosts && command.ranking.round_robin != Level::node) {
    give_up(wrong_usage, "srun cannot rank by {}; use slot, node, core or package",
            command.ranking.text);
  }
  if (!names_hosts(command) && needs_list_of_hosts(command, cpus.size())) {
    command.hosts = slurm_hosts();
  }
  const std::vector<int> tasks = counts_per_node("SLURM_TASKS_PER_NODE");
  // Slots usually stand for CPUs, so ranks of several cores do not fill them all.
  const int room = mapping.cores_per_rank && !cpus.empty()
                       ? std::max(std::ranges::min(cpus) / *mapping.cores_per_rank, 1)
                       : INT_MAX;
  change_hosts(command, [&](Host& host) {
    host.slots = std::min(host.slots.value_or(tasks.empty() ? 1 : std::max(tasks.back(), 1)), room);
  });
  if (mapping.ranks_per_part) {
    count_by_parts(command);
  }
  std::optional<int>& ranks = command.programs.front().ranks;
  if (room != INT_MAX && !ranks && !command.ranks_per_node && !names_hosts(command)) {
    ranks = std::accumulate(tasks.begin(), tasks.end(), 0,
                            [&](int sum, int slots) { return sum + std::min(slots, room); });
  }
}

void refuse_oversubscription(long ranks, std::optional<int> per_node) {
  const std::vector<int> slots = counts_per_node("SLURM_TASKS_PER_NODE");
  const long total = std::accumulate(slots.begin(), slots.end(), 0L);
  if (!slots.empty() && (ranks > total || per_node > std::ranges::min(slots))) {
    give_up(wrong_usage,
            "the ranks do not fit the allocation's slots, {}, and nooversubscribe was given",
            variable_text("SLURM_TASKS_PER_NODE"));
  }
}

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
  if (command.mapping.oversubscription == Oversubscription::forbidden) {
    refuse_oversubscription(ranks, per_node);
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

/// Slurm knows this machine only by its own name for it.
std::string slurm_name_of(const Host& host) {
  if (!is_same_host(host.name, "localhost.localdomain")) {
    return host.name;
  }
  const std::string node = variable_text("SLURMD_NODENAME");
  const std::string own = own_host_name();
  return node.empty() ? own.substr(0, own.find('.')) : node;
}

/// Names the host of each rank. Returns whether they outnumber the CPUs.
bool list_tasks(Names& words, const Command& command, const std::vector<int>& cpus) {
  Names hosts;
  std::map<std::string, long> load;
  bool crowded = false;
  for (const auto& dealt : deal_hosts(command)) {
    for (const Host* host : dealt) {
      long& taken = load[hosts.emplace_back(slurm_name_of(*host))];
      taken += command.mapping.cores_per_rank.value_or(1);
      crowded |= !cpus.empty() && taken > std::ranges::min(cpus);
    }
  }
  const std::string host_list = joined(hosts, ",");
  if (host_list.size() > longest_argument) {
    give_up(wrong_usage, "too many ranks to list the host of each; leave the hosts to Slurm");
  }
  append(words, {fmt::format("--ntasks={}", hosts.size()), "--distribution=arbitrary",
                 "--nodelist=" + host_list});
  return crowded;
}

void place_tasks(Names& words, Command& command) {
  const std::vector<int> cpus = counts_per_node("SLURM_JOB_CPUS_PER_NODE");
  complete_hosts(command, cpus);
  const Mapping& mapping = command.mapping;
  const bool listed = names_hosts(command);
  const bool crowded =
      listed ? list_tasks(words, command, cpus) : count_tasks(words, command, cpus);
  if (!listed) {
    words.emplace_back(mapping.round_robin == Level::node ? "--distribution=cyclic"
                                                          : "--distribution=block:block");
  }
  if (crowded) {
    words.emplace_back("--overcommit");
  }
  if (mapping.cores_per_rank) {
    words.push_back(fmt::format("--cpus-per-task={}", *mapping.cores_per_rank));
  }
  if (ranks_bind_themselves(command)) {
    // They choose among all the CPUs that the allocation has on their host.
    append(words, {"--whole", "--cpu-bind=none"});
  } else if (command.binding.none) {
    words.emplace_back("--cpu-bind=none");
  }
}

}  // namespace

Names srun_arguments(Command command) {
  if (!command.prrte_parameters.empty()) {
    warn("--prtemca has no effect under srun; --mca runtime_launcher prterun chooses PRRTE");
  }
  Names words = {"--kill-on-bad-exit=1", "--quit-on-interrupt", "--export=ALL"};
  // The site may have chosen one of several versions.
  if (!variable_text("SLURM_MPI_TYPE").starts_with("pmix")) {
    words.emplace_back("--mpi=pmix");
  }
  place_tasks(words, command);
  words.push_back("--input=" + (command.input_rank ? std::to_string(*command.input_rank) : "none"));
  append(words, rank_command(command, command.programs));
  return words;
}

}  // namespace weft::mpirun
