// Asks Linux for the CPUs, and the topology for the parts that hold them.
#include "runtime/launcher/binding.hpp"

#include <sched.h>

#include <vector>
#include <weft/error.hpp>

#include "runtime/launcher/topology.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

std::vector<int> allowed_cpus() {
  // Linux refuses a mask that is shorter than its own, of at most 8,192 CPUs.
  std::vector<cpu_set_t> mask(8192 / CPU_SETSIZE);
  const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) != 0) {
    fail(WEFT_ERR_OTHER, "cannot tell which CPUs this process may use: {}", system_reason());
  }
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < 8 * bytes; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, mask.data())) {
      cpus.push_back(static_cast<int>(cpu));
    }
  }
  return cpus;
}

int part_number(std::string_view hwloc_name) {
  const std::optional<int> kind = find_hardware_kind(hwloc_name);
  const std::optional<std::uint64_t> part = kind ? enclosing_part(*kind) : std::nullopt;
  return part ? static_cast<int>(*part) : -1;
}

}  // namespace

const weft_binding& own_binding() {
  static constinit Immortal<std::vector<int>> cpus;
  static constinit weft_binding binding{};
  if (binding.size == 0) {
    // Other threads may get in during this one, and no later one.
    const int package = part_number("Package");
    if (binding.size == 0) {
      *cpus = allowed_cpus();
      binding = {.size = sizeof(weft_binding),
                 .cpus = cpus->data(),
                 .cpu_count = static_cast<int>(cpus->size()),
                 .package = package,
                 .numa_domain = part_number("NUMANode"),
                 .l3_cache = part_number("L3Cache"),
                 .core = part_number("Core")};
    }
  }
  return binding;
}

}  // namespace weft
