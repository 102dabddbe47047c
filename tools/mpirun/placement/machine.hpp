// A machine's CPUs, and how they are grouped.
#pragma once

#include <hwloc.h>

#include <map>
#include <memory>
#include <vector>

#include "command/places.hpp"
#include "placement/cpus.hpp"

namespace weft::mpirun {

struct DestroyTopology {
  void operator()(hwloc_topology_t topology) const { hwloc_topology_destroy(topology); }
};
using Topology = std::unique_ptr<hwloc_topology, DestroyTopology>;

/// While it lives, hwloc prints no errors and loads no plugins, which look for devices and are
/// slow. It says so in our environment, which ranks must not inherit.
class QuietHwloc {
 public:
  QuietHwloc();
  QuietHwloc(const QuietHwloc&) = delete;
  QuietHwloc& operator=(const QuietHwloc&) = delete;
  ~QuietHwloc();

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

/// Null if hwloc fails, or describes some other machine.
Topology discover_topology();
/// From a description such as "package:2 core:4 pu:2".
Topology synthetic_topology(const char* description);

/// hwloc only describes the machine; the system's own mask says which of its CPUs are usable. With
/// no topology each CPU counts as a core.
class Machine {
 public:
  Machine(Topology topology, Cpus usable);

  bool is_known() const { return topology_ != nullptr; }
  const Cpus& usable() const { return usable_; }
  /// `cpus` are some of the usable ones.
  void keep_only(Cpus cpus) { usable_ = std::move(cpus); }

  /// The usable CPUs of each part that has any. A level that is missing gives way to the next.
  std::vector<Cpus> parts(Level level) const;
  /// All the CPUs of every part below a node, in the order in which lstopo numbers them.
  std::vector<Cpus> numbered_parts(Level level) const;

 private:
  Topology topology_;
  Cpus usable_;
};

}  // namespace weft::mpirun
