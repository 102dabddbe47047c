// A job in the words of PRRTE's prterun.
#include <unistd.h>

#include <algorithm>

#include "cluster/launchers.hpp"
#include "command/hosts.hpp"
#include "command/policies.hpp"
#include "machine/process.hpp"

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
    const bool same = ours != own.end() && ours->second == value;
    append(words, {"-x", same ? name : fmt::format("{}={}", name, value)});
  }
}

/// prterun joins the lists of several options, so none need be too long for an argument.
void name_hosts(Names& words, const std::vector<Host>& hosts) {
  const std::string own_name = own_host_name();
  for (const Host& host : hosts) {
    if (host.name.find_first_of("@:") != std::string::npos) {
      give_up(wrong_usage, "prterun cannot take the host '{}'; give it a name in ~/.ssh/config",
              host.name);
    }
    // PRRTE 3.0.6 fails if its own host is given a longer name than it has.
    const std::string& name = host.name.starts_with(own_name + ".") ? own_name : host.name;
    const std::string item = name + ":" + (host.slots ? std::to_string(*host.slots) : "*");
    if (&host == hosts.data() || words.back().size() + item.size() >= longest_argument) {
      append(words, {"--host", item});
    } else {
      words.back() += "," + item;
    }
  }
}

/// prterun adds up the slots of a host that several programs name, so each names only its share.
std::vector<std::vector<Host>> host_lists(const Command& command) {
  std::vector<std::vector<Host>> lists;
  if (command.programs.size() > 1 && !command.hosts.empty()) {
    for (const Names& dealt : deal_hosts(command)) {
      std::vector<Host>& hosts = lists.emplace_back();
      for (const std::string& name : dealt) {
        add_host(hosts, {name, 1});
      }
    }
  } else {
    for (const Program& program : command.programs) {
      lists.push_back(hosts_of(program, command));
    }
  }
  return lists;
}

bool exceeds_slots(const Command& command) {
  return std::any_of(command.programs.begin(), command.programs.end(), [&](const Program& program) {
    const std::optional<long> slots = known_slots(hosts_of(program, command));
    return slots && program.ranks > slots;
  });
}

std::string mapping_policy(const Command& command) {
  const Mapping& mapping = command.mapping;
  std::string policy = mapping.round_robin ? name_of(*mapping.round_robin) : "slot";
  // Once it may oversubscribe, a mapping onto parts of a machine pays no heed to slots.
  bool oversubscribe = mapping.round_robin.value_or(Level::node) == Level::node;
  if (mapping.ranks_per_part || command.ranks_per_node) {
    policy = mapping.ranks_per_part ? fmt::format("ppr:{}:{}", *mapping.ranks_per_part, policy)
                                    : fmt::format("ppr:{}:node", *command.ranks_per_node);
    oversubscribe = true;
  }
  if (mapping.cores_per_rank) {
    policy += fmt::format(":pe={}", *mapping.cores_per_rank);
  }
  if (command.binding.threads_are_cores || command.binding.level == Level::hardware_thread) {
    policy += ":hwtcpus";
  }
  return policy + (oversubscribe || exceeds_slots(command) ? ":oversubscribe" : "");
}

/// Empty where the mapping implies the binding.
std::string binding_policy(const Command& command) {
  const Binding& binding = command.binding;
  const Level level = binding.level.value_or(command.mapping.round_robin.value_or(Level::node));
  if (!binding.none && !binding.level && command.mapping.cores_per_rank) {
    return "";
  }
  if (binding.none || level == Level::node) {
    return "none";
  }
  return fmt::format("{}:overload-allowed:if-supported", name_of(level));
}

}  // namespace

Names prterun_arguments(const Command& command) {
  // Open MPI's personality sets the OMPI_COMM_WORLD_ variables that wrapper scripts read.
  Names words = {"--personality", "ompi", "--allow-run-as-root"};
  for (const Assignment& parameter : command.prrte_parameters) {
    append(words, {"--prtemca", parameter.name, parameter.value});
  }
  append(words, {"--map-by", mapping_policy(command)});
  if (const std::string binding = binding_policy(command); !binding.empty()) {
    append(words, {"--bind-to", binding});
  }
  if (command.binding.report) {
    append(words, {"--display", "bindings"});
  }
  append(words, {"--stdin", command.input_rank ? std::to_string(*command.input_rank) : "none"});
  export_variables(words, command);

  const std::vector<std::vector<Host>> hosts = host_lists(command);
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
