// Which CPUs each rank gets. hwloc only describes the machine; the system's own mask says which of
// its CPUs we may use.
#include "machine/placement.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <iterator>
#include <utility>

#include "command/policies.hpp"

namespace weft::mpirun {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap empty_bitmap() {
  return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

Cpus among(const Cpus& cpus, hwloc_const_bitmap_t set) {
  Cpus found;
  std::copy_if(cpus.begin(), cpus.end(), std::back_inserter(found),
               [&](int cpu) { return hwloc_bitmap_isset(set, cpu) != 0; });
  return found;
}

bool holds(const Cpus& part, int cpu) {
  return std::binary_search(part.begin(), part.end(), cpu);
}

Topology blank_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) {
    throw std::bad_alloc();
  }
  return Topology(topology);
}

/// What a rank's share is counted in.
Level unit_of(const Mapping& mapping, const Binding& binding) {
  const bool threads = binding.threads_are_cores || mapping.round_robin == Level::hardware_thread;
  return threads ? Level::hardware_thread : Level::core;
}

/// Shares `units` out among `count` ranks. With no `width`, the shares are equal and spread evenly.
Cpus share_of(const std::vector<Cpus>& units, int index, int count, std::optional<int> width) {
  const auto total = static_cast<long>(units.size());
  const long size = width.value_or(std::max(total / count, 1L));
  const long first = width || count > total ? index * size : index * total / count;
  Cpus share;
  for (long unit = first; unit < first + std::min(size, total); ++unit) {
    share.insert(share.end(), units[unit % total].begin(), units[unit % total].end());
  }
  return share;
}

/// Deals ranks onto the mapping's parts, and shares each part's units among its ranks. Returns
/// whether every rank got units of its own.
bool deal(std::vector<Cpus>& shares, const std::vector<Cpus>& parts, const std::vector<Cpus>& units,
          int ranks_in_a_row, std::optional<int> width) {
  std::vector<std::vector<int>> dealt(parts.size());
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    dealt[rank / ranks_in_a_row % parts.size()].push_back(static_cast<int>(rank));
  }
  bool fits = true;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    std::vector<Cpus> inside;
    std::copy_if(units.begin(), units.end(), std::back_inserter(inside),
                 [&](const Cpus& unit) { return holds(parts[part], unit.front()); });
    if (inside.empty()) {
      inside = {parts[part]};
    }
    const auto count = static_cast<int>(dealt[part].size());
    fits = fits && std::size_t{1} * count * width.value_or(1) <= inside.size();
    for (int index = 0; index < count; ++index) {
      shares[dealt[part][index]] = share_of(inside, index, count, width);
    }
  }
  return fits;
}

}  // namespace

Cpus own_cpus() {
  // Enough for the largest machine that Linux supports.
  std::vector<cpu_set_t> mask(8);
  const std::size_t size = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, size, mask.data()) != 0) {
    give_up(failed, "cannot learn which CPUs may be used: {}", system_reason());
  }
  Cpus cpus;
  for (std::size_t cpu = 0; cpu < size * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, size, mask.data())) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

Cpus select_cpus(const Cpus& usable, const std::string& list) {
  const Bitmap set = empty_bitmap();
  if (list.find_first_not_of("0123456789,-") != std::string::npos ||
      hwloc_bitmap_list_sscanf(set.get(), list.c_str()) != 0) {
    give_up(wrong_usage, "'{}' is not a list of CPUs, such as 0-3,8", list);
  }
  Cpus selected = among(usable, set.get());
  if (selected.empty()) {
    give_up(wrong_usage, "none of the CPUs {} may be used; those that may are {}", list,
            describe(usable));
  }
  return selected;
}

std::string describe(const Cpus& cpus) {
  const Bitmap set = empty_bitmap();
  for (const int cpu : cpus) {
    hwloc_bitmap_set(set.get(), cpu);
  }
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, set.get()), '\0');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, set.get());
  return text;
}

Topology discover_topology() {
  Topology topology = blank_topology();
  // Linux says all that we need; the x86 back end would visit every CPU to learn the same.
  hwloc_topology_set_components(topology.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(topology.get()) != 0 ||
      hwloc_topology_is_thissystem(topology.get()) == 0) {
    return nullptr;
  }
  return topology;
}

Topology synthetic_topology(const char* description) {
  Topology topology = blank_topology();
  if (hwloc_topology_set_synthetic(topology.get(), description) != 0 ||
      hwloc_topology_load(topology.get()) != 0) {
    give_up(failed, "hwloc cannot build the topology '{}': {}", description, system_reason());
  }
  return topology;
}

Machine::Machine(Topology topology, Cpus usable)
    : topology_(std::move(topology)), usable_(std::move(usable)) {
  if (topology_ && among(usable_, hwloc_get_root_obj(topology_.get())->cpuset).empty()) {
    topology_.reset();
  }
}

std::vector<Cpus> Machine::parts(Level level) const {
  if (level == Level::node) {
    return {usable_};
  }
  constexpr hwloc_obj_type_t types[] = {HWLOC_OBJ_PU,      HWLOC_OBJ_CORE,    HWLOC_OBJ_L1CACHE,
                                        HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                        HWLOC_OBJ_PACKAGE};
  const auto index = static_cast<int>(level);
  std::vector<Cpus> found;
  hwloc_obj_t object = nullptr;
  while (topology_ &&
         (object = hwloc_get_next_obj_by_type(topology_.get(), types[index], object)) != nullptr) {
    // Two kinds of memory may sit beside the same CPUs.
    Cpus cpus = among(usable_, object->cpuset);
    if (!cpus.empty() && (found.empty() || found.back() != cpus)) {
      found.push_back(std::move(cpus));
    }
  }
  if (found.empty() && level <= Level::core) {
    for (const int cpu : usable_) {
      found.push_back({cpu});
    }
  }
  return found.empty() ? parts(static_cast<Level>(index + 1)) : found;
}

int default_ranks(const Machine& machine, const Mapping& mapping, const Binding& binding) {
  if (mapping.ranks_per_part) {
    const std::size_t parts = machine.parts(*mapping.round_robin).size();
    return static_cast<int>(std::min<std::size_t>(parts * *mapping.ranks_per_part, INT_MAX));
  }
  const auto units = static_cast<int>(machine.parts(unit_of(mapping, binding)).size());
  return std::max(units / mapping.cores_per_rank.value_or(1), 1);
}

bool may_bind(int ranks, int cpus, const Mapping& mapping, const Binding& binding) {
  return !binding.none && (binding.level || mapping.cores_per_rank || (ranks > 1 && ranks <= cpus));
}

Placement place(int ranks, const Machine& machine, const Mapping& mapping, const Binding& binding) {
  const bool asked = binding.level || mapping.cores_per_rank;
  if (binding.none) {
    return {{}, "--bind-to none was given"};
  }
  if (ranks == 1 && !asked) {
    return {{}, "a lone rank is left to the scheduler"};
  }

  std::vector<Cpus> units = machine.parts(unit_of(mapping, binding));
  const bool to_threads = binding.level == Level::hardware_thread;
  if (to_threads && (std::cmp_greater(ranks, units.size()) || mapping.cores_per_rank)) {
    units = machine.parts(Level::hardware_thread);
  }
  std::optional<int> width = mapping.cores_per_rank;
  if (!width && binding.level && binding.level <= Level::core) {
    width = 1;
  }
  const Level dealt_onto = mapping.round_robin.value_or(Level::node);
  std::vector<Cpus> shares(ranks);
  const bool fits =
      deal(shares, machine.parts(dealt_onto), units, mapping.ranks_per_part.value_or(1), width);
  if (!fits && !asked) {
    return {{}, "there are more ranks than cores for them"};
  }
  if (!machine.is_known()) {
    return {{}, "hwloc does not describe this machine"};
  }

  const bool to_parts = binding.level && !mapping.cores_per_rank;
  const std::vector<Cpus> parts = to_parts ? machine.parts(*binding.level) : std::vector<Cpus>();
  for (Cpus& share : shares) {
    const auto part = std::find_if(parts.begin(), parts.end(),
                                   [&](const Cpus& cpus) { return holds(cpus, share.front()); });
    if (part != parts.end()) {
      share = *part;
    }
    std::sort(share.begin(), share.end());
  }
  return {std::move(shares), to_parts ? fmt::format("each to its {}", name_of(*binding.level))
                                      : "each to an equal share of the cores"};
}

}  // namespace weft::mpirun
