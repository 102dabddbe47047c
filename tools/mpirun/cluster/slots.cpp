// Counting the hosts' slots, and dealing ranks onto them.
#include <algorithm>

#include "cluster/allocation.hpp"
#include "cluster/launchers.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t most_dealt_ranks = 4'000'000;

void add_slot(Names& names, const std::string& name) {
  if (names.size() >= most_dealt_ranks) {
    give_up(wrong_usage, "too many ranks to list the host of each");
  }
  names.push_back(name);
}

Names slot_order(const std::vector<Host>& hosts, const Command& command) {
  if (hosts.empty()) {
    give_up(wrong_usage, "name hosts for every program or for none");
  }
  const std::vector<int> allocated = counts_per_node("SLURM_TASKS_PER_NODE");
  const int usual = allocated.empty() ? 1 : std::max(allocated.back(), 1);
  std::vector<std::pair<int, const Host*>> slots;
  Names order;
  for (const Host& host : hosts) {
    for (int slot = 0; slot < command.ranks_per_node.value_or(host.slots.value_or(usual)); ++slot) {
      add_slot(order, host.name);
      slots.emplace_back(slot, &host);
    }
  }
  if (command.mapping.round_robin == Level::node) {
    std::sort(slots.begin(), slots.end());
    std::transform(slots.begin(), slots.end(), order.begin(),
                   [](const auto& slot) { return slot.second->name; });
  }
  return order;
}

}  // namespace

std::optional<long> known_slots(const std::vector<Host>& hosts) {
  long slots = 0;
  for (const Host& host : hosts) {
    if (!host.slots) {
      return std::nullopt;
    }
    slots += *host.slots;
  }
  return hosts.empty() ? std::nullopt : std::optional(slots);
}

std::vector<Names> deal_hosts(const Command& command) {
  std::vector<Names> dealt;
  std::size_t next_common = 0;
  for (const Program& program : command.programs) {
    const Names slots = slot_order(hosts_of(program, command), command);
    std::size_t next_own = 0;
    std::size_t& next = program.hosts.empty() ? next_common : next_own;
    Names& hosts = dealt.emplace_back();
    for (int rank = 0; rank < program.ranks.value_or(slots.size()); ++rank) {
      add_slot(hosts, slots[next++ % slots.size()]);
    }
  }
  return dealt;
}

}  // namespace weft::mpirun
