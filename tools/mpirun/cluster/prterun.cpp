// A job in the words of PRRTE's prterun.
#include <unistd.h>

#include <algorithm>
#include <map>

#include "cluster/launchers.hpp"
#include "command/hosts.hpp"
#include "command/policies.hpp"
#include "machine/process.hpp"
#include "placement/shares.hpp"
#include "runtime/launcher/launch_protocol.hpp"

namespace weft::mpirun {
namespace {

/// Whether a variable of ours means the same on another host.
bool travels(const std::string& name) {
  constexpr std::string_view exact[] = {"_",      "DISPLAY", "HOST",  "HOSTNAME",
                                        "OLDPWD", "PWD",     "SHLVL", "TMPDIR"};
  constexpr std::string_view prefixes[] = {"DBUS_", "PMI",  "PRTE_",         "SLURM",
                                           "SSH_",  "XDG_", "WEFT_LAUNCHER_"};
  return !name.empty() &&
         std::all_of(name.begin(), name.end(),
                     [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }) &&
         std::find(std::begin(exact), std::end(exact), name) == std::end(exact) &&
         std::none_of(std::begin(prefixes), std::end(prefixes),
                      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Ranks get our environment on every host, as they do on this one. A variable goes by name alone
/// where it can, since anybody can read a command line.
void export_variables(Names& words, const Command& command) {
  const Environment own = read_environment(environ);
  Environment exported;
  std::copy_if(own.begin(), own.end(), std::inserter(exported, exported.end()),
               [](const auto& variable) { return travels(variable.first); });
  for (const Assignment& variable : command.environment) {
    exported[variable.name] = variable.value;
  }
  for (const auto& [name, value] : exported) {
    const auto ours = own.find(name);
    const bool same = ours != own.end() && ours->second == value && !is_kept_from_prterun(name);
    append(words, {"-x", same ? name : fmt::format("{}={}", name, value)});
  }
}

std::string prrte_name_of(const Host& host) {
  if (host.name.find_first_of("@:") != std::string::npos) {
    give_up(wrong_usage, "prterun cannot take the host '{}'; give it a name in ~/.ssh/config",
            host.name);
  }
  // PRRTE 3.0.6 fails if its own host is given a longer name than it has.
  static const std::string own_name = own_host_name();
  return host.name.starts_with(own_name + ".") ? own_name : host.name;
}

/// prterun joins the lists of several options, so none need be too long for an argument.
void name_hosts(Names& words, const Names& items) {
  for (const std::string& item : items) {
    if (&item == items.data() || words.back().size() + item.size() >= longest_argument) {
      append(words, {"--host", item});
    } else {
      words.back() += "," + item;
    }
  }
}

Names with_slots(const std::vector<Host>& hosts) {
  Names items;
  for (const Host& host : hosts) {
    items.push_back(prrte_name_of(host) + ":" + (host.slots ? std::to_string(*host.slots) : "*"));
  }
  return items;
}

/// Whether we choose each rank's host ourselves, since PRRTE has no rule for what was asked.
bool needs_sequence(const Command& command) {
  const bool goes_round = std::ranges::any_of(command.programs, [&](const Program& program) {
    const std::size_t hosts = hosts_of(program, command).size();
    return hosts > 0 && goes_round_hosts(command, hosts);
  });
  const bool has_limit =
      any_host(command, [](const Host& host) { return host.most_ranks.has_value(); }) &&
      !any_host(command, [](const Host& host) { return !host.slots; }) &&
      !command.mapping.ranks_per_part && !command.mapping.cores_per_rank;
  return !command.mapping.seats.empty() || goes_round || has_limit || slots_decide_order(command) ||
         any_host(command, [](const Host& host) { return !host.binding.empty(); });
}

/// The items of each program's --host.
std::vector<Names> host_lists(const Command& command, bool as_sequence) {
  std::vector<Names> lists;
  if (as_sequence) {
    std::map<const Host*, int> used;
    for (const auto& dealt : deal_hosts(command)) {
      Names& items = lists.emplace_back();
      for (const Host* host : dealt) {
        items.push_back(prrte_name_of(*host));
        ++used[host];
      }
    }
    // Names beyond the last rank's get a daemon and count as slots, for spawned ranks.
    for (const Host& host : command.hosts) {
      if (const int spare = host.slots.value_or(1) - used[&host];
          spare > 0 && command.programs.back().ranks) {
        lists.back().push_back(fmt::format("{}:{}", prrte_name_of(host), spare));
      }
    }
  } else if (command.programs.size() > 1 && !command.hosts.empty()) {
    // prterun adds up the slots of a host that several programs name, so each names only its share.
    for (const auto& dealt : deal_hosts(command)) {
      std::vector<Host> hosts;
      for (const Host* host : dealt) {
        add_host(hosts, {host->name, 1});
      }
      lists.push_back(with_slots(hosts));
    }
  } else {
    for (const Program& program : command.programs) {
      lists.push_back(with_slots(hosts_of(program, command)));
    }
  }
  return lists;
}

/// Refuses in our own words what passes a limit, before any daemon starts.
void check_limits(const Command& command) {
  const bool has_limit =
      command.ranks_per_node || command.mapping.oversubscription == Oversubscription::forbidden;
  const bool has_hosts = std::ranges::none_of(
      command.programs, [&](const Program& program) { return hosts_of(program, command).empty(); });
  if (has_limit && has_hosts && !command.mapping.ranks_per_part) {
    deal_hosts(command);
  }
}

/// With so many slots for each rank.
bool exceeds_slots(const Command& command, long width) {
  return std::any_of(command.programs.begin(), command.programs.end(), [&](const Program& program) {
    const std::optional<long> slots = known_slots(hosts_of(program, command));
    return slots && program.ranks.value_or(0) * width > *slots;
  });
}

/// Ranks of several cores that may share them, and will have to. PRRTE cannot map those.
bool shares_wide_slots(const Command& command) {
  const std::optional<int> width = command.mapping.cores_per_rank;
  return width && (may_share_cores(command) || command.binding.none) &&
         exceeds_slots(command, *width);
}

/// Whether the cores of a rank decide how many ranks a host gets. PRRTE then insists on binding.
bool prrte_counts_cores(const Command& command) {
  return command.mapping.cores_per_rank && !command.mapping.ranks_per_part &&
         !command.ranks_per_node && !shares_wide_slots(command);
}

bool spreads_evenly(const Command& command) {
  return (command.mapping.spans_hosts || shares_wide_slots(command)) &&
         command.mapping.round_robin != Level::node;
}

bool counts_threads(const Command& command) {
  return command.binding.threads_are_cores || command.binding.level == Level::hardware_thread ||
         command.mapping.round_robin == Level::hardware_thread;
}

/// Ranks bind themselves, so a part of a machine is named only where it decides a rank's host.
std::string mapping_policy(const Command& command) {
  const Mapping& mapping = command.mapping;
  const Level level = mapping.round_robin.value_or(Level::core);
  const bool spans = command.ranking.spans_hosts && mapping.round_robin;
  std::string policy = "slot";
  bool oversubscribe = true;
  if (mapping.ranks_per_part) {
    policy = fmt::format("ppr:{}:{}", *mapping.ranks_per_part, name_of(level));
  } else if (command.ranks_per_node) {
    policy = fmt::format("ppr:{}:node", *command.ranks_per_node);
  } else if (level == Level::node || (spreads_evenly(command) && !command.ranking.spans_hosts)) {
    policy = "node";
  } else if (spans || (mapping.cores_per_rank && level > Level::core)) {
    policy = fmt::format("{}{}", name_of(level), mapping.spans_hosts ? ":span" : "");
    // Once it may oversubscribe, a mapping onto parts of a machine pays no heed to slots.
    oversubscribe = exceeds_slots(command, 1);
  }
  if (prrte_counts_cores(command)) {
    policy += fmt::format(":pe={}", *mapping.cores_per_rank);
  }
  if (counts_threads(command)) {
    policy += ":hwtcpus";
  }
  oversubscribe &= mapping.oversubscription != Oversubscription::forbidden;
  return policy + (oversubscribe ? ":oversubscribe" : "");
}

/// Empty where ranks follow the mapping.
std::string ranking_policy(const Command& command) {
  const Ranking& ranking = command.ranking;
  if (ranking.round_robin == Level::node) {
    return "node";
  }
  if (ranking.spans_hosts && ranking.round_robin &&
      ranking.round_robin != command.mapping.round_robin) {
    give_up(wrong_usage, "prterun can rank by {} only with --map-by {}", ranking.text,
            name_of(*ranking.round_robin));
  }
  if (ranking.spans_hosts) {
    return "span";
  }
  return !ranking.text.empty() || spreads_evenly(command) ? "slot" : "";
}

void place_ranks(Names& words, const Command& command, bool as_sequence) {
  const Mapping& mapping = command.mapping;
  if (as_sequence) {
    if (mapping.ranks_per_part || command.ranking.spans_hosts) {
      give_up(wrong_usage,
              "prterun cannot count the parts of hosts whose ranks are listed; give slots in place "
              "of ppr or span");
    }
    append(words, {"--map-by", "seq:oversubscribe", "--bind-to", "none"});
    return;
  }
  check_limits(command);
  append(words, {"--map-by", mapping_policy(command)});
  if (const std::string ranking = ranking_policy(command); !ranking.empty()) {
    append(words, {"--rank-by", ranking});
  }
  if (!prrte_counts_cores(command)) {
    append(words, {"--bind-to", "none"});
  }
}

}  // namespace

Names prterun_arguments(const Command& command) {
  // Open MPI's personality sets the OMPI_COMM_WORLD_ variables that wrapper scripts read.
  Names words = {"--personality", "ompi", "--allow-run-as-root"};
  for (const Assignment& parameter : command.prrte_parameters) {
    append(words, {"--prtemca", parameter.name, parameter.value});
  }
  if (command.output.needs_statuses) {
    append(words, {"--runtime-options", prrte_recovery_options});
  }
  const bool as_sequence = needs_sequence(command);
  place_ranks(words, command, as_sequence);
  append(words, {"--stdin", command.input_rank ? std::to_string(*command.input_rank) : "none"});
  export_variables(words, command);

  const std::vector<Names> hosts = host_lists(command, as_sequence);
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    const Program& program = command.programs[index];
    if (index > 0) {
      words.emplace_back(":");
    }
    name_hosts(words, hosts[index]);
    if (program.ranks) {
      append(words, {"-n", std::to_string(*program.ranks)});
    }
    append(words, rank_command(command, {&program, 1}));
  }
  return words;
}

}  // namespace weft::mpirun
