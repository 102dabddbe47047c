// Open MPI's three steps on one machine: mapping gives each rank a share of the cores, ranking puts
// the shares in order, and binding widens each to a part.
#include "placement/shares.hpp"

#include <algorithm>
#include <climits>
#include <iterator>
#include <numeric>
#include <utility>

#include "command/policies.hpp"
#include "placement/lists.hpp"

namespace weft::mpirun {
namespace {

/// A part that ranks are dealt onto.
struct Holder {
  std::vector<Cpus> units;
  std::vector<int> ranks;

  int room(int width) const { return static_cast<int>(units.size()) / width; }
};

/// What a rank's share is counted in.
Level unit_of(const Command& command) {
  const bool threads =
      command.binding.threads_are_cores || command.mapping.round_robin == Level::hardware_thread ||
      (command.binding.level == Level::hardware_thread && command.mapping.cores_per_rank);
  return threads ? Level::hardware_thread : Level::core;
}

/// A rank of several cores cannot lie inside one, so "core:PE=2" means "slot:PE=2".
Level dealt_onto(const Mapping& mapping) {
  const Level level = mapping.round_robin.value_or(Level::node);
  const bool too_small = level <= Level::core && mapping.cores_per_rank > mapping.parts_as_one;
  return too_small && !mapping.ranks_per_part ? Level::node : level;
}

std::vector<Cpus> parts_in_groups(const Machine& machine, Level level, std::size_t size) {
  const std::vector<Cpus> parts = machine.parts(level);
  if (size > parts.size()) {
    give_up(wrong_usage, "{0}:{1} needs {1} of them, but there are {2}", name_of(level), size,
            parts.size());
  }
  std::vector<Cpus> groups;
  for (std::size_t first = 0; first + size <= parts.size(); first += size) {
    groups.push_back(all_cpus_of(std::span(parts).subspan(first, size)));
  }
  return groups;
}

std::vector<Holder> holders_of(const Machine& machine, const Mapping& mapping, Level unit) {
  const Level level = dealt_onto(mapping);
  const std::vector<Cpus> units = machine.parts(unit);
  std::vector<Holder> holders;
  for (const Cpus& part :
       parts_in_groups(machine, level, level == Level::node ? 1 : mapping.parts_as_one)) {
    std::vector<Cpus>& inside = holders.emplace_back().units;
    std::ranges::copy_if(units, std::back_inserter(inside),
                         [&](const Cpus& cpus) { return holds(part, cpus.front()); });
    if (inside.empty()) {
      inside = {part};
    }
  }
  return holders;
}

long room_in(const std::vector<Holder>& holders, int width) {
  return std::accumulate(holders.begin(), holders.end(), 0L,
                         [&](long sum, const Holder& holder) { return sum + holder.room(width); });
}

/// One in turn onto each, passing over those that are full until all are.
void deal_in_turn(std::vector<Holder>& holders, int ranks, int width) {
  const long room = room_in(holders, width);
  std::size_t next = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    while (rank < room && std::ssize(holders[next].ranks) >= holders[next].room(width)) {
      next = (next + 1) % holders.size();
    }
    holders[next].ranks.push_back(rank);
    next = (next + 1) % holders.size();
  }
}

void deal_in_rows(std::vector<Holder>& holders, int ranks, const Mapping& mapping) {
  const long row = *mapping.ranks_per_part;
  if (ranks > row * std::ssize(holders)) {
    give_up(wrong_usage, "ppr:{}:{} has room for {} ranks on this machine, but not for {}", row,
            name_of(*mapping.round_robin), row * std::ssize(holders), ranks);
  }
  for (int rank = 0; rank < ranks; ++rank) {
    holders[rank / row].ranks.push_back(rank);
  }
}

/// Shares a holder's units out. With no `width`, the shares are equal and spread evenly.
Cpus share_of(const Holder& holder, long index, std::optional<int> width) {
  const long total = std::ssize(holder.units);
  const long count = std::ssize(holder.ranks);
  if (!width && count > total) {
    return all_cpus_of(holder.units);
  }
  const long size = width.value_or(total / count);
  const long first = width ? index * size : index * total / count;
  std::vector<int> share;
  for (long unit = first; unit < first + std::min(size, total); ++unit) {
    const Cpus& cpus = holder.units[unit % total];
    share.insert(share.end(), cpus.begin(), cpus.end());
  }
  return as_cpus(std::move(share));
}

std::size_t index_of_part(const std::vector<Cpus>& parts, int cpu) {
  return std::ranges::find_if(parts, [&](const Cpus& part) { return holds(part, cpu); }) -
         parts.begin();
}

void put_in_rank_order(std::vector<Cpus>& shares, const Machine& machine, const Command& command) {
  const Ranking& ranking = command.ranking;
  const Level level =
      ranking.round_robin.value_or(ranking.spans_hosts ? dealt_onto(command.mapping) : Level::node);
  if (level == Level::node) {
    return;
  }
  const std::vector<Cpus> parts = machine.parts(level);
  const std::vector<Cpus> threads = machine.parts(Level::hardware_thread);
  std::vector<std::pair<std::size_t, Cpus>> keyed;
  keyed.reserve(shares.size());
  for (Cpus& share : shares) {
    const std::size_t position = index_of_part(threads, share.front());
    keyed.emplace_back(position, std::move(share));
  }
  const auto sort_by_key = [&] {
    std::ranges::stable_sort(keyed, {}, [](const auto& entry) { return entry.first; });
  };
  sort_by_key();
  if (level > Level::core) {
    std::vector<std::size_t> turns(parts.size() + 1);
    for (auto& [key, share] : keyed) {
      key = turns[index_of_part(parts, share.front())]++;
    }
    sort_by_key();
  }
  std::ranges::transform(keyed, shares.begin(),
                         [](auto& entry) { return std::move(entry.second); });
}

/// Each share grows to the part that it starts in, or with `whole_share` to all that it touches.
void widen(std::vector<Cpus>& shares, const std::vector<Cpus>& parts, bool whole_share) {
  for (Cpus& share : shares) {
    std::vector<Cpus> touched;
    std::ranges::copy_if(parts, std::back_inserter(touched), [&](const Cpus& part) {
      return whole_share ? !common_cpus(part, share).empty() : holds(part, share.front());
    });
    if (!touched.empty()) {
      share = all_cpus_of(touched);
    }
  }
}

/// Ranks that are bound to a large part leave its cores to the scheduler, and "ppr:2:core" says
/// outright that they are to share.
bool needs_own_cores(const Command& command) {
  const Mapping& mapping = command.mapping;
  const std::optional<Level> level = command.binding.level;
  return mapping.cores_per_rank ||
         (level && level < Level::l3_cache &&
          !(mapping.ranks_per_part && mapping.round_robin < Level::l3_cache));
}

[[noreturn]] void refuse_to_share(const Holder& holder, Level unit, const Command& command) {
  const Mapping& mapping = command.mapping;
  const long width = mapping.cores_per_rank.value_or(1);
  const Level level = dealt_onto(mapping);
  give_up(wrong_usage,
          "cannot bind {} {} to {} {}{} each: {} has {} that may be used (CPUs {}). Ask for "
          "less, or add --oversubscribe to let them share, or use --bind-to none",
          holder.ranks.size(), holder.ranks.size() > 1 ? "ranks" : "rank", width, name_of(unit),
          width > 1 ? "s" : "",
          level == Level::node ? "this machine" : fmt::format("their {}", name_of(level)),
          holder.units.size(), describe(all_cpus_of(holder.units)));
}

Placement place_as_listed(int ranks, const Machine& machine, const Command& command) {
  const std::vector<Cpus> listed = listed_cpus(machine, command);
  if (ranks > std::ssize(listed) && !may_share_cores(command)) {
    give_up(wrong_usage,
            "cannot bind {} ranks to a list of CPUs that has room for {}. Make it longer, or add "
            "--oversubscribe to go round it again",
            ranks, listed.size());
  }
  Placement placement{.reason = "each to its CPUs in the list"};
  for (int rank = 0; rank < ranks; ++rank) {
    placement.ranks.push_back(listed[rank % listed.size()]);
  }
  return placement;
}

Placement place_by_rule(int ranks, const Machine& machine, const Command& command) {
  const Mapping& mapping = command.mapping;
  const Binding& binding = command.binding;
  Level unit = unit_of(command);
  std::vector<Holder> holders = holders_of(machine, mapping, unit);
  // Ranks that are bound to hardware threads have a core each for as long as there are enough.
  if (binding.level == Level::hardware_thread &&
      (ranks > room_in(holders, 1) || mapping.ranks_per_part > holders.front().room(1))) {
    unit = Level::hardware_thread;
    holders = holders_of(machine, mapping, unit);
  }
  std::optional<int> width = mapping.cores_per_rank;
  if (!width && binding.level && binding.level <= Level::core) {
    width = 1;
  }
  if (mapping.ranks_per_part) {
    deal_in_rows(holders, ranks, mapping);
  } else {
    deal_in_turn(holders, ranks, width.value_or(1));
  }

  const auto crowded = std::ranges::find_if(holders, [&](const Holder& holder) {
    return std::ssize(holder.ranks) > holder.room(width.value_or(1));
  });
  if (crowded != holders.end() && !demands_binding(command)) {
    return {{}, "there are more ranks than cores for them"};
  }
  if (crowded != holders.end() && needs_own_cores(command) && !may_share_cores(command)) {
    refuse_to_share(*crowded, unit, command);
  }

  std::vector<Cpus> shares(ranks);
  for (const Holder& holder : holders) {
    const bool takes_turns = binding.level && holder.ranks.size() > holder.units.size();
    for (long index = 0; index < std::ssize(holder.ranks); ++index) {
      shares[holder.ranks[index]] =
          share_of(holder, index, takes_turns ? width.value_or(1) : width);
    }
  }
  put_in_rank_order(shares, machine, command);
  if (!binding.level || (mapping.cores_per_rank && binding.level <= Level::core)) {
    return {std::move(shares), "each to an equal share of the cores"};
  }
  widen(shares, parts_in_groups(machine, *binding.level, binding.parts_as_one),
        mapping.cores_per_rank.has_value());
  return {std::move(shares), fmt::format("each to its {}", name_of(*binding.level))};
}

}  // namespace

int count_slots(const Machine& machine, const Command& command) {
  return static_cast<int>(machine.parts(unit_of(command)).size());
}

int default_ranks(const Machine& machine, const Command& command) {
  if (lists_each_rank(command.binding)) {
    return static_cast<int>(listed_cpus(machine, command).size());
  }
  const Mapping& mapping = command.mapping;
  const std::vector<Holder> holders = holders_of(machine, mapping, unit_of(command));
  const bool groups_of_cores = mapping.parts_as_one > 1 && dealt_onto(mapping) <= Level::core;
  const long ranks = mapping.ranks_per_part || groups_of_cores
                         ? std::ssize(holders) * mapping.ranks_per_part.value_or(1)
                         : room_in(holders, mapping.cores_per_rank.value_or(1));
  return static_cast<int>(std::clamp<long>(ranks, 1, INT_MAX));
}

bool demands_binding(const Command& command) {
  const Mapping& mapping = command.mapping;
  return !command.binding.none && (command.binding.level || lists_each_rank(command.binding) ||
                                   mapping.cores_per_rank || mapping.ranks_per_part);
}

bool may_share_cores(const Command& command) {
  return command.binding.may_overload ||
         command.mapping.oversubscription == Oversubscription::wanted;
}

bool needs_topology(int ranks, int cpus, const Command& command) {
  return command.binding.list_counts_cores || command.mapping.ranks_per_part ||
         demands_binding(command) || (!command.binding.none && ranks > 1 && ranks <= cpus);
}

Placement place(int ranks, const Machine& machine, const Command& command) {
  if (command.binding.none) {
    if (command.mapping.ranks_per_part && machine.is_known()) {
      std::vector<Holder> holders = holders_of(machine, command.mapping, unit_of(command));
      deal_in_rows(holders, ranks, command.mapping);
    }
    const Binding& binding = command.binding;
    return {{},
            binding.none_by.empty() ? fmt::format("--bind-to {} was given", binding.text)
                                    : binding.none_by + " counts as --bind-to none"};
  }
  if (lists_each_rank(command.binding)) {
    return place_as_listed(ranks, machine, command);
  }
  if (!demands_binding(command) && (ranks == 1 || ranks > std::ssize(machine.usable()))) {
    return {{},
            ranks == 1 ? "a lone rank is left to the scheduler"
                       : "there are more ranks than cores for them"};
  }
  if (!machine.is_known()) {
    return {{}, "hwloc does not describe this machine"};
  }
  return place_by_rule(ranks, machine, command);
}

}  // namespace weft::mpirun
