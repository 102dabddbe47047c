// Asking hwloc for a machine's parts.
#include "placement/machine.hpp"

#include <cstdlib>
#include <utility>

#include "command/command.hpp"

namespace weft::mpirun {
namespace {

Topology blank_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) {
    throw std::bad_alloc();
  }
  return Topology(topology);
}

Cpus cpus_of(const hwloc_obj& object) {
  Cpus cpus;
  for (int cpu = hwloc_bitmap_first(object.cpuset); cpu >= 0;
       cpu = hwloc_bitmap_next(object.cpuset, cpu)) {
    cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

QuietHwloc::QuietHwloc() {
  for (const auto& [name, value] :
       {std::pair("HWLOC_PLUGINS_PATH", ""), std::pair("HWLOC_HIDE_ERRORS", "2")}) {
    const char* before = std::getenv(name);
    before_[name] = before != nullptr ? std::optional<std::string>(before) : std::nullopt;
    setenv(name, value, 1);
  }
}

QuietHwloc::~QuietHwloc() {
  for (const auto& [name, value] : before_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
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
  if (topology_ && common_cpus(usable_, cpus_of(*hwloc_get_root_obj(topology_.get()))).empty()) {
    topology_.reset();
  }
}

std::vector<Cpus> Machine::numbered_parts(Level level) const {
  constexpr hwloc_obj_type_t types[] = {HWLOC_OBJ_PU,      HWLOC_OBJ_CORE,    HWLOC_OBJ_L1CACHE,
                                        HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                        HWLOC_OBJ_PACKAGE};
  const hwloc_obj_type_t type = types[static_cast<int>(level)];
  std::vector<Cpus> found;
  hwloc_obj_t object = nullptr;
  while (topology_ &&
         (object = hwloc_get_next_obj_by_type(topology_.get(), type, object)) != nullptr) {
    found.push_back(cpus_of(*object));
  }
  return found.empty() && level == Level::core ? numbered_parts(Level::hardware_thread) : found;
}

std::vector<Cpus> Machine::parts(Level level) const {
  if (level == Level::node) {
    return {usable_};
  }
  std::vector<Cpus> found;
  for (const Cpus& part : numbered_parts(level)) {
    // Two kinds of memory may sit beside the same CPUs.
    Cpus cpus = common_cpus(usable_, part);
    if (!cpus.empty() && (found.empty() || found.back() != cpus)) {
      found.push_back(std::move(cpus));
    }
  }
  if (found.empty() && level <= Level::core) {
    for (const int cpu : usable_) {
      found.push_back({cpu});
    }
  }
  return found.empty() ? parts(static_cast<Level>(static_cast<int>(level) + 1)) : found;
}

}  // namespace weft::mpirun
