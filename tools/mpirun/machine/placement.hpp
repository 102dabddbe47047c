// Which CPUs each rank gets.
#pragma once

#include <hwloc.h>

#include <memory>
#include <string>
#include <vector>

#include "command/command.hpp"

namespace weft::mpirun {

/// The system's numbers for some CPUs, in order.
using Cpus = std::vector<int>;

/// The CPUs that this process may run on.
Cpus own_cpus();
/// Those of `usable` that a list such as "0-3,8" names.
Cpus select_cpus(const Cpus& usable, const std::string& list);
/// As "0-3,8".
std::string describe(const Cpus& cpus);

struct DestroyTopology {
  void operator()(hwloc_topology_t topology) const { hwloc_topology_destroy(topology); }
};
using Topology = std::unique_ptr<hwloc_topology, DestroyTopology>;

/// Null if hwloc fails, or describes some other machine.
Topology discover_topology();
/// From a description such as "package:2 core:4 pu:2".
Topology synthetic_topology(const char* description);

/// The usable CPUs, and how they are grouped. With no topology each CPU counts as a core.
class Machine {
 public:
  Machine(Topology topology, Cpus usable);

  bool is_known() const { return topology_ != nullptr; }
  /// The usable CPUs of each part that has any. A level that is missing gives way to the next.
  std::vector<Cpus> parts(Level level) const;

 private:
  Topology topology_;
  Cpus usable_;
};

/// How many ranks fill the machine.
int default_ranks(const Machine& machine, const Mapping& mapping, const Binding& binding);

struct Placement {
  std::vector<Cpus> ranks;  ///< Empty if they are not bound.
  std::string reason;
};

/// Whether `place` needs the machine's topology in order to decide.
bool may_bind(int ranks, int cpus, const Mapping& mapping, const Binding& binding);
Placement place(int ranks, const Machine& machine, const Mapping& mapping, const Binding& binding);

}  // namespace weft::mpirun
