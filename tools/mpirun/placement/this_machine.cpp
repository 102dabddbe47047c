// Counting, checking, placing and reporting the ranks of a job on this machine.
#include "placement/this_machine.hpp"

#include <algorithm>

#include "command/hosts.hpp"
#include "command/policies.hpp"
#include "mca/report.hpp"
#include "placement/lists.hpp"
#include "placement/seats.hpp"
#include "placement/shares.hpp"

namespace weft::mpirun {
namespace {

constexpr long most_ranks = 65536;

/// The names are all this machine's, so beside others one with no count is a repeat, worth a slot.
std::optional<int> slots_of(const std::vector<Host>& hosts) {
  if (std::ranges::none_of(hosts, [](const Host& host) { return host.slots.has_value(); })) {
    return std::nullopt;
  }
  long slots = 0;
  for (const Host& host : hosts) {
    slots += host.slots.value_or(1);
  }
  return static_cast<int>(std::min(slots, most_ranks + 1));
}

/// Every host of the job is a name for this machine, so they are one.
Host merged_host(const Command& command) {
  std::vector<Host> merged;
  for (Host& host : named_hosts(command)) {
    host.name = own_host_name();
    add_host(merged, host);
  }
  return merged.empty() ? Host{.name = own_host_name()} : merged.front();
}

/// Fills in the counts that need no knowledge of the machine. Returns whether that was all of them.
bool settle_counts(Command& command) {
  for (Program& program : command.programs) {
    if (program.ranks) {
      continue;
    }
    if (command.programs.size() > 1) {
      program.ranks = slots_of(program.hosts).value_or(1);
    } else if (command.mapping.ranks_per_part) {
      return false;
    } else if (command.ranks_per_node) {
      program.ranks = command.ranks_per_node;
    } else if (!command.mapping.cores_per_rank && !lists_each_rank(command.binding)) {
      program.ranks = slots_of(command.hosts);
    }
  }
  return command.programs.front().ranks.has_value();
}

/// Slots usually stand for cores, so ranks of several cores do not fill them all.
int ranks_to_fill(const Machine& machine, const Command& command) {
  const int room = default_ranks(machine, command);
  const std::optional<int> slots = slots_of(command.hosts);
  return slots && !command.mapping.ranks_per_part ? std::min(*slots, room) : room;
}

int total_ranks(const Command& command) {
  const long ranks = count_ranks(command.programs);
  if (ranks > most_ranks) {
    give_up(wrong_usage, "at most {} ranks can run on one machine", most_ranks);
  }
  return static_cast<int>(ranks);
}

void check_limits(int ranks, const Host& host, const Command& command) {
  if (const auto limit = command.ranks_per_node;
      limit && ranks > limit && !command.mapping.goes_round_again) {
    give_up(wrong_usage,
            "{} ranks do not fit on one host at {} to a host; name more hosts, or use -ppn to go "
            "round them again",
            ranks, *limit);
  }
  if (host.most_ranks && ranks > host.most_ranks) {
    give_up(wrong_usage, "{} ranks do not fit on {}, whose max_slots is {}", ranks, host.name,
            *host.most_ranks);
  }
  if (command.mapping.oversubscription == Oversubscription::forbidden && ranks > host.slots) {
    give_up(wrong_usage, "{} ranks do not fit the {} slots of {}, and nooversubscribe was given",
            ranks, *host.slots, host.name);
  }
}

Placement place_in_seats(const Machine& machine, const Command& command) {
  Placement placement{.reason = "each as the rank file says"};
  for (const Seat& seat : command.mapping.seats) {
    const auto rank = static_cast<int>(placement.ranks.size());
    placement.ranks.push_back(cpus_of_slot(machine, command.binding, seat.cores, rank));
  }
  return placement;
}

void report(const Placement& placement, const Machine& machine, const Command& command, int ranks) {
  const Display& display = command.display;
  const bool shown = display.bindings || display.map;
  const bool bound = !placement.ranks.empty();
  const std::string loosely = command.binding.cpu_list.empty()
                                  ? "not bound"
                                  : "bound only to the job's CPUs " + describe(machine.usable());
  (shown || (!bound && demands_binding(command)) ? warn : explain)(
      fmt::format("ranks are {}: {}", bound ? "bound" : loosely, placement.reason));
  if (!(bound && (shown || explaining())) && !display.map) {
    return;
  }
  const std::string host = display.map ? " on " + own_host_name() : "";
  for (int rank = 0; rank < ranks; ++rank) {
    (shown ? warn : explain)(bound ? fmt::format("rank {} is bound to CPUs {}{}", rank,
                                                 describe(placement.ranks[rank]), host)
                                   : fmt::format("rank {} is {}{}", rank, loosely, host));
  }
}

}  // namespace

std::size_t Layout::cpus_to_share() const {
  const std::size_t bound = all_cpus_of(ranks).size();
  return bound < ranks.size() ? bound : usable.size();
}

Layout layout_without_ranks() {
  const Cpus cpus = allowed_cpus();
  return {.usable = cpus, .slots = static_cast<int>(cpus.size())};
}

Layout lay_out(Command& command) {
  Host host = merged_host(command);
  if (!host.binding.empty()) {
    apply_binding(command, host.binding);
  }
  const Cpus cpus = allowed_cpus();
  const bool counted = settle_counts(command);
  const bool has_seats = has_slot_lists(command);
  const bool counts_cores =
      command.display.allocation || command.mapping.oversubscription == Oversubscription::forbidden;
  // Discovering the machine takes time, so it is done only if the answer depends on it.
  const bool needed = !counted || has_seats || counts_cores ||
                      needs_topology(total_ranks(command), static_cast<int>(cpus.size()), command);
  Machine machine(needed ? discover_topology() : nullptr, cpus);
  keep_to_list(machine, command.binding);
  if (!counted) {
    command.programs.front().ranks = ranks_to_fill(machine, command);
  }

  const int ranks = total_ranks(command);
  if (counts_cores && !host.slots) {
    host.slots = count_slots(machine, command);
  }
  if (command.display.allocation) {
    warn(describe_slots(host));
  }
  check_limits(ranks, host, command);
  Placement placement =
      has_seats ? place_in_seats(machine, command) : place(ranks, machine, command);
  report(placement, machine, command, ranks);
  return {machine.usable(), std::move(placement.ranks),
          slots_of(command.hosts).value_or(machine.usable().size())};
}

}  // namespace weft::mpirun
