// How much memory there is to be had. Shared pages are taken when first touched, and a shortage
// then kills the process, so an impossible request has to be refused beforehand.
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "runtime/memory/shared_memory.hpp"

namespace weft {
namespace {

constexpr std::uint64_t no_memory_limit = std::numeric_limits<std::uint64_t>::max();

/// The tightest limit on a control group and its ancestors. A container may see only some of them.
std::uint64_t control_group_limit(const char* mount, std::string group, const char* file) {
  std::uint64_t tightest = no_memory_limit;
  while (true) {
    std::uint64_t limit = 0;
    if (std::ifstream(mount + group + "/" + file) >> limit) {
      tightest = std::min(tightest, limit);
    }
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) {
      return tightest;
    }
    group.resize(slash);
  }
}

std::uint64_t container_limit() {
  std::uint64_t limit = no_memory_limit;
  std::ifstream groups("/proc/self/cgroup");
  std::string hierarchy;
  std::string controllers;
  std::string group;
  while (std::getline(groups, hierarchy, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      limit = std::min(limit, control_group_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      limit = std::min(
          limit, control_group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

std::uint64_t machine_limit() {
  struct sysinfo machine {};
  if (sysinfo(&machine) != 0) {
    return no_memory_limit;
  }
  return (std::uint64_t{machine.totalram} + machine.totalswap) * machine.mem_unit;
}

}  // namespace

std::uint64_t memory_capacity() {
  static const std::uint64_t capacity = std::min(machine_limit(), container_limit());
  return capacity;
}

}  // namespace weft
