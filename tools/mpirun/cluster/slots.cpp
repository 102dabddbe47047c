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
  if (command.mapping.round_robin == Level::node || command.mapping.spans_hosts) {
    interleave(order);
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

/// `next` counts the slots that have been gone through, by earlier programs too.
HostOrder deal_program(const Program& program, const Command& command, std::size_t& next,
                       Load& load) {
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
  std::size_t next_common = 0;
  Load common_load;
  for (const Program& program : command.programs) {
    // Programs that name the same host each bring their own slots on it.
    std::size_t next_own = 0;
    Load own_load;
    dealt.push_back(program.hosts.empty() ? deal_program(program, command, next_common, common_load)
                                          : deal_program(program, command, next_own, own_load));
  }
  return dealt;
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
