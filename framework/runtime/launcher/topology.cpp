// Asking hwloc, once, about the machine and our binding.
#include "runtime/launcher/topology.hpp"

#include <hwloc.h>
#include <strings.h>

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "runtime/progress/set_up.hpp"

namespace weft {
namespace {

constexpr std::string_view hwloc_scheme = "hwloc://";
constexpr std::array<hwloc_obj_type_t, hardware_kinds> hwloc_types{
    HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_DIE, HWLOC_OBJ_L3CACHE,
    HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,     HWLOC_OBJ_PU};

struct Hardware {
  hwloc_topology_t topology = nullptr;
  std::atomic<bool> tried = false;
};
constinit Hardware hardware;

hwloc_topology_t load_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) {
    return nullptr;
  }
  // That back end moves the calling thread to every CPU in turn.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  // Ranks in different cpusets must number the parts alike.
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(topology) != 0) {
    hwloc_topology_destroy(topology);
    return nullptr;
  }
  return topology;
}

/// Null if hwloc cannot describe the machine.
hwloc_topology_t machine_topology() {
  if (!hardware.tried) {
    set_up_outside([] {
      if (!hardware.tried) {
        hardware.topology = load_topology();
        hardware.tried = true;
      }
    });
  }
  return hardware.topology;
}

}  // namespace

std::string hardware_kind_name(int kind) {
  return std::string(hwloc_scheme) + hwloc_obj_type_string(hwloc_types[kind]);
}

std::optional<int> find_hardware_kind(std::string_view name) {
  if (name.starts_with(hwloc_scheme)) {
    name.remove_prefix(hwloc_scheme.size());
  }
  const std::string type_name(name);
  hwloc_obj_type_t type = HWLOC_OBJ_PU;
  if (strcasecmp(type_name.c_str(), "hwthread") != 0 &&
      hwloc_type_sscanf(type_name.c_str(), &type, nullptr, 0) != 0) {
    return std::nullopt;
  }
  for (int kind = 0; kind < hardware_kinds; ++kind) {
    if (hwloc_types[kind] == type) {
      return kind;
    }
  }
  return std::nullopt;
}

bool machine_has(int kind) {
  return kind == 0 || (machine_topology() != nullptr &&
                       hwloc_get_nbobjs_by_type(machine_topology(), hwloc_types[kind]) > 0);
}

std::optional<std::uint64_t> enclosing_part(int kind) {
  if (kind == 0) {
    return 0;
  }
  hwloc_topology_t topology = machine_topology();
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  // The calling thread stands for the process, whose helper threads may be bound more loosely.
  if (topology == nullptr || !cpus ||
      hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_bitmap_iszero(cpus.get()) != 0) {
    return std::nullopt;
  }
  hwloc_obj_t part = nullptr;
  while ((part = hwloc_get_next_obj_by_type(topology, hwloc_types[kind], part)) != nullptr) {
    if (hwloc_bitmap_isincluded(cpus.get(), part->cpuset) != 0) {
      return part->logical_index;
    }
  }
  return std::nullopt;
}

void forget_hardware() {
  if (hardware.topology != nullptr) {
    hwloc_topology_destroy(std::exchange(hardware.topology, nullptr));
  }
  hardware.tried = false;
}

}  // namespace weft
