// Dealing ranks onto the hosts' slots.
#include <algorithm>
#include <map>
#include <utility>

#include "cluster/launchers.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t most_dealt_ranks = 4'000'000;

using HostOrder = std::vector<const Host*>;
/// The ranks that each host has so far.
using Load = std::map<std::string, long>;

void add_slot(HostOrder& order, const Host& host) {
  if (order.size() >= most_dealt_ranks) {
    give_up(wrong_usage, "too many ranks to list the host of each");
  }
  order.push_back(&host);
}

/// Each host's first, then each host's second, and so on. The hosts are elements of one list.
void interleave(HostOrder& order) {
  std::map<const Host*, int> seen;
  std::vector<std::pair<int, const Host*>> turns;
  turns.reserve(order.size());
  for (const Host* host : order) {
    turns.emplace_back(seen[host]++, host);
  }
  std::ranges::sort(turns);
  std::ranges::transform(turns, order.begin(), [](const auto& turn) { return turn.second; });
}

/// Moves each slot to the entry that gave it. Slots beyond those go with their host's last entry.
void put_as_written(HostOrder& order) {
  std::vector<std::pair<std::size_t, const Host*>> places;
  places.reserve(order.size());
  std::size_t entry = 0;
  int taken = 0;
  for (const Host* host : order) {
    if (places.empty() || places.back().second != host) {
      entry = 0;
      taken = 0;
    }
    while (entry + 1 < host->mentions.size() && taken == host->mentions[entry].slots) {
      ++entry;
      taken = 0;
    }
    ++taken;
    places.emplace_back(host->mentions[entry].position, host);
  }
  std::ranges::sort(places);
  std::ranges::transform(places, order.begin(), [](const auto& place) { return place.second; });
}

bool spreads(const Mapping& mapping) {
  return mapping.round_robin == Level::node || mapping.spans_hosts;
}

bool is_taken_as_written(const std::vector<Host>& hosts, const Command& command) {
  return !command.ranks_per_node && !command.mapping.ranks_per_part &&
         std::ranges::none_of(hosts, [](const Host& host) { return host.mentions.empty(); });
}

/// Whether a name comes again after another.
bool comes_back(const Host& host) {
  return host.mentions.back().position - host.mentions.front().position >= host.mentions.size();
}

/// One turn round the hosts.
HostOrder slot_order(const std::vector<Host>& hosts, const Command& command) {
  if (hosts.empty()) {
    give_up(wrong_usage, "name hosts for every program or for none");
  }
  HostOrder order;
  for (const Host& host : hosts) {
    for (int slot = 0; slot < command.ranks_per_node.value_or(host.slots.value_or(1)); ++slot) {
      add_slot(order, host);
    }
  }
  if (spreads(command.mapping)) {
    interleave(order);
  } else if (is_taken_as_written(hosts, command)) {
    put_as_written(order);
  }
  return order;
}

bool is_full(const Host& host, Load& load) {
  return host.most_ranks && load[host.name] >= host.most_ranks;
}

void take_slot(const Host& host, Load& load, const Mapping& mapping) {
  if (is_full(host, load)) {
    give_up(wrong_usage, "the ranks do not fit on {}, whose max_slots is {}", host.name,
            *host.most_ranks);
  }
  ++load[host.name];
  if (mapping.oversubscription == Oversubscription::forbidden && host.slots &&
      load[host.name] > host.slots) {
    give_up(wrong_usage, "the ranks do not fit the {} slots of {}, and nooversubscribe was given",
            *host.slots, host.name);
  }
}

/// How far a list of hosts has been filled.
struct Progress {
  std::size_t next = 0;  ///< The slots that have been gone through.
  Load load;
};

/// The first program that fills the same slots, or null for the job's. Programs that name the same
/// host with --host each bring their own slots on it.
const Program* owner_of_slots(const Program& program, const Command& command) {
  if (!program.shares_hosts || program.hosts.empty()) {
    return program.hosts.empty() ? nullptr : &program;
  }
  return &*std::ranges::find_if(command.programs, [&](const Program& other) {
    return other.shares_hosts && other.hosts == program.hosts;
  });
}

HostOrder deal_program(const Program& program, const Command& command, Progress& progress) {
  std::size_t& next = progress.next;
  Load& load = progress.load;
  const std::vector<Host>& hosts = hosts_of(program, command);
  const HostOrder slots = slot_order(hosts, command);
  const std::size_t ranks = program.ranks.value_or(slots.size());
  const std::optional<int> per_node = command.ranks_per_node;
  if (per_node && !command.mapping.goes_round_again && next + ranks > slots.size()) {
    give_up(wrong_usage, "{} ranks at {} to a host need {} hosts, but there are {}", next + ranks,
            *per_node, (next + ranks + *per_node - 1) / *per_node, hosts.size());
  }
  HostOrder order;
  while (order.size() < ranks) {
    const std::size_t last = next + slots.size() - 1;
    while (!per_node && next < last && is_full(*slots[next % slots.size()], load)) {
      ++next;
    }
    const Host& host = *slots[next++ % slots.size()];
    take_slot(host, load, command.mapping);
    add_slot(order, host);
  }
  if (command.ranking.round_robin == Level::node) {
    interleave(order);
  } else if (!command.ranking.text.empty() ||
             (command.mapping.spans_hosts && command.mapping.round_robin != Level::node)) {
    std::ranges::sort(order);
  }
  return order;
}

std::vector<HostOrder> deal_seats(const Command& command) {
  std::map<std::string, const Host*> by_name;
  for (const Host& host : command.hosts) {
    by_name[host.name] = &host;
  }
  std::vector<HostOrder> dealt;
  Load load;
  auto seat = command.mapping.seats.begin();
  for (const Program& program : command.programs) {
    HostOrder& order = dealt.emplace_back();
    for (int rank = 0; rank < *program.ranks; ++rank, ++seat) {
      add_slot(order, *by_name.at(seat->host));
      take_slot(*order.back(), load, command.mapping);
    }
  }
  return dealt;
}

}  // namespace

std::vector<std::vector<const Host*>> deal_hosts(const Command& command) {
  if (!command.mapping.seats.empty()) {
    return deal_seats(command);
  }
  std::vector<HostOrder> dealt;
  dealt.reserve(command.programs.size());
  std::map<const Program*, Progress> progress;
  for (const Program& program : command.programs) {
    dealt.push_back(deal_program(program, command, progress[owner_of_slots(program, command)]));
  }
  return dealt;
}

bool slots_decide_order(const Command& command) {
  const Mapping& mapping = command.mapping;
  if (command.ranks_per_node || mapping.ranks_per_part || command.ranking.spans_hosts) {
    return false;
  }
  std::map<const Program*, long> ranks;
  for (const Program& program : command.programs) {
    if (hosts_of(program, command).empty() || (mapping.cores_per_rank && !program.ranks)) {
      return false;
    }
    ranks[owner_of_slots(program, command)] += program.ranks.value_or(0);
  }
  const auto hosts_for = [&](const auto& entry) -> const std::vector<Host>& {
    return entry.first != nullptr ? entry.first->hosts : command.hosts;
  };
  const auto fits = [&](const auto& entry) {
    return known_slots(hosts_for(entry)) >= entry.second;
  };
  const auto is_uneven = [&](const auto& entry) {
    const std::vector<Host>& hosts = hosts_for(entry);
    return std::ranges::count(hosts, hosts.front().slots, &Host::slots) < std::ssize(hosts);
  };
  if (spreads(mapping)) {
    return std::ranges::all_of(ranks, fits) &&
           (command.programs.size() > 1 || std::ranges::any_of(ranks, is_uneven));
  }
  return !mapping.cores_per_rank && std::ranges::any_of(ranks, [&](const auto& entry) {
    const std::vector<Host>& hosts = hosts_for(entry);
    return hosts.size() > 1 && is_taken_as_written(hosts, command) &&
           (std::ranges::any_of(hosts, comes_back) || (known_slots(hosts) && !fits(entry)));
  });
}

bool goes_round_hosts(const Command& command, std::size_t hosts) {
  long ranks = 0;
  for (const Program& program : command.programs) {
    ranks += program.ranks.value_or(0);
  }
  return command.mapping.goes_round_again &&
         std::cmp_greater(ranks, hosts * *command.ranks_per_node);
}

}  // namespace weft::mpirun
