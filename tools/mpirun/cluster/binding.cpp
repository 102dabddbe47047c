// Writing a job's binding as options for its ranks, and following them in a rank.
#include "cluster/binding.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

#include "cluster/allocation.hpp"
#include "cluster/launchers.hpp"
#include "command/policies.hpp"
#include "command/words.hpp"
#include "mca/report.hpp"
#include "placement/lists.hpp"
#include "placement/shares.hpp"

namespace weft::mpirun {
namespace {

/// Starts an own binding that is a rank file's list of cores, and no value of --bind-to.
constexpr std::string_view slot_mark = "slot=";

/// How long the other ranks of a host leave it to the first to report what they all find.
constexpr std::chrono::seconds time_to_report{5};

/// Ranks at equal distances, which is how rank files and host files mostly give the same binding.
struct RankRun {
  long first;
  long last;
  long step = 1;
};

bool has_host_bindings(const Command& command) {
  return any_host(command, [](const Host& host) { return !host.binding.empty(); });
}

/// Each rank's; empty for those that follow the job's.
Names own_bindings_of_ranks(const Command& command) {
  Names bindings;
  if (has_slot_lists(command)) {
    for (const Seat& seat : command.mapping.seats) {
      bindings.push_back(std::string(slot_mark) + seat.cores);
    }
  } else if (has_host_bindings(command)) {
    for (const auto& hosts : deal_hosts(command)) {
      for (const Host* host : hosts) {
        bindings.push_back(host->binding);
      }
    }
  }
  return bindings;
}

/// Each is "FIRST,LAST,STEP,BINDING".
void add_own_bindings(Names& words, const Command& command) {
  std::map<std::string, std::vector<RankRun>> runs_by_binding;
  long rank = 0;
  for (const std::string& binding : own_bindings_of_ranks(command)) {
    std::vector<RankRun>& runs = runs_by_binding[binding];
    if (!runs.empty() &&
        (runs.back().first == runs.back().last || rank == runs.back().last + runs.back().step)) {
      runs.back() = {runs.back().first, rank, rank - runs.back().last};
    } else {
      runs.push_back({rank, rank});
    }
    ++rank;
  }
  runs_by_binding.erase("");
  for (const auto& [binding, runs] : runs_by_binding) {
    for (const RankRun& run : runs) {
      words.push_back(
          fmt::format("--own-binding={},{},{},{}", run.first, run.last, run.step, binding));
    }
  }
}

std::string own_binding_of(int rank, const Names& own_bindings) {
  for (std::string_view rest : own_bindings) {
    const auto take_number = [&](int least) {
      const std::string_view digits = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(digits.size() + 1, rest.size()));
      return parse_number(digits, "--own-binding", least);
    };
    const RankRun run{take_number(0), take_number(0), take_number(1)};
    if (rank >= run.first && rank <= run.last && (rank - run.first) % run.step == 0) {
      return std::string(rest);
    }
  }
  return "";
}

/// Without a count of slots, only the host itself knows whether it is oversubscribed.
bool hosts_count_their_slots(const Command& command) {
  return command.mapping.oversubscription == Oversubscription::forbidden &&
         any_host(command, [](const Host& host) { return !host.slots; }) &&
         !any_host(command, [](const Host& host) { return host.slots.has_value(); });
}

/// What the mapping says about the inside of a host.
std::string mapping_within_host(const Command& command) {
  const Mapping& mapping = command.mapping;
  const Binding& binding = command.binding;
  std::string policy = mapping.round_robin ? name_of(*mapping.round_robin) : "slot";
  if (mapping.ranks_per_part) {
    policy = fmt::format("ppr:{}:{}", *mapping.ranks_per_part, policy);
  }
  const auto add_if = [&](bool wanted, const std::string& qualifier) {
    policy += wanted ? ":" + qualifier : "";
  };
  add_if(mapping.parts_as_one > 1, std::to_string(mapping.parts_as_one));
  add_if(mapping.cores_per_rank.has_value(),
         fmt::format("pe={}", mapping.cores_per_rank.value_or(1)));
  add_if(binding.list_counts_cores && !binding.cpu_list.empty(), "pe-list=" + binding.cpu_list);
  add_if(binding.list_is_ordered, "ordered");
  add_if(binding.threads_are_cores, "hwtcpus");
  add_if(may_share_cores(command), "overload");
  add_if(hosts_count_their_slots(command), "nooversubscribe");
  return policy;
}

int launchers_number(const char* variable) {
  return parse_number(variable_text(variable), variable, 0);
}

/// Empty if the rank is not to be bound. Every rank of the host comes to the same verdict.
Cpus share_of_this_rank(const Machine& machine, const Command& command) {
  const int ranks = launchers_number("OMPI_COMM_WORLD_LOCAL_SIZE");
  const int own = launchers_number("OMPI_COMM_WORLD_LOCAL_RANK");
  const Placement placement = place(ranks, machine, command);
  if (!placement.ranks.empty()) {
    return placement.ranks.at(own);
  }
  if (own == 0 && demands_binding(command)) {
    warn(fmt::format("ranks on {} are not bound: {}", own_host_name(), placement.reason));
  }
  return {};
}

void check_own_slots(const Machine& machine, const Command& command) {
  const int ranks = launchers_number("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (command.mapping.oversubscription == Oversubscription::forbidden &&
      ranks > count_slots(machine, command)) {
    give_up(wrong_usage, "{} ranks do not fit its {} slots, and nooversubscribe was given", ranks,
            count_slots(machine, command));
  }
}

/// Returns whether the rank has CPUs of its own.
bool choose_cpus(Command& command, int rank) {
  const std::string own = own_binding_of(rank, command.own_bindings);
  const bool has_slot_list = own.starts_with(slot_mark);
  if (!own.empty() && !has_slot_list) {
    apply_binding(command, own);
  }
  // PRRTE binds a rank whose cores it has counted, but its daemon still has all the CPUs.
  const bool is_narrowed = command.mapping.cores_per_rank && !is_slurm_task();
  const QuietHwloc quiet;
  Machine machine(discover_topology(), allowed_cpus(is_narrowed ? getppid() : 0));
  Cpus cpus;
  try {
    keep_to_list(machine, command.binding);
    check_own_slots(machine, command);
    cpus = has_slot_list ? Cpus() : share_of_this_rank(machine, command);
  } catch (const Failure& failure) {
    if (const std::string& settings = command.binding.given_by; !settings.empty()) {
      // Hosts are mostly alike, so one rank speaks for all.
      if (launchers_number("OMPI_COMM_WORLD_LOCAL_RANK") == 0) {
        (rank == 0 ? warn : explain)(
            fmt::format("ignoring {} on {}: {}", settings, own_host_name(), failure.what()));
      }
      return false;
    }
    if (launchers_number("OMPI_COMM_WORLD_LOCAL_RANK") != 0) {
      std::this_thread::sleep_for(time_to_report);
    }
    throw;
  }
  if (has_slot_list) {
    cpus = cpus_of_slot(machine, command.binding, own.substr(slot_mark.size()), rank);
  }
  bind_this_process(cpus.empty() ? machine.usable() : cpus);
  return !cpus.empty();
}

}  // namespace

bool ranks_bind_themselves(const Command& command) {
  const Mapping& mapping = command.mapping;
  const Binding& binding = command.binding;
  const bool names_a_part = mapping.round_robin.value_or(Level::node) != Level::node ||
                            command.ranking.round_robin.value_or(Level::node) != Level::node;
  return demands_binding(command) || (names_a_part && !binding.none) || mapping.cores_per_rank ||
         !binding.cpu_list.empty() || binding.list_counts_cores || has_slot_lists(command) ||
         has_host_bindings(command) || hosts_count_their_slots(command);
}

Names binding_options(const Command& command) {
  Names words;
  if (command.display.bindings || command.display.map) {
    words.emplace_back("--report-bindings");
  }
  if (!ranks_bind_themselves(command)) {
    return words;
  }
  const auto add_if_given = [&](const char* option, const std::string& value) {
    if (!value.empty()) {
      words.push_back(fmt::format("{}={}", option, value));
    }
  };
  add_if_given("--map-by", mapping_within_host(command));
  add_if_given("--rank-by", command.ranking.text);
  add_if_given("--bind-to", command.binding.text);
  add_if_given("--cpu-list", command.binding.cpu_list);
  add_if_given("--own-binding-given-by", command.binding.given_by);
  add_own_bindings(words, command);
  return words;
}

void bind_own_rank(Command command) {
  const bool binds = !command.mapping.text.empty();
  if (!binds && !command.display.bindings) {
    return;
  }
  const int rank = launchers_number("PMIX_RANK");
  bool bound = false;
  try {
    bound = binds && choose_cpus(command, rank);
  } catch (const Failure& failure) {
    give_up(failure.status(), "on {}: {}", own_host_name(), failure.what());
  }
  if (command.display.bindings) {
    warn(fmt::format("rank {} {} CPUs {} on {}", rank, bound ? "is bound to" : "may use",
                     describe(allowed_cpus()), own_host_name()));
  }
}

}  // namespace weft::mpirun
