// Which CPUs each of a machine's ranks gets.
#pragma once

#include <string>
#include <vector>

#include "command/command.hpp"
#include "placement/machine.hpp"

namespace weft::mpirun {

struct Placement {
  std::vector<Cpus> ranks;  ///< Empty if they are not bound.
  std::string reason;
};

/// The machine's cores, or its hardware threads where those count as cores.
int count_slots(const Machine& machine, const Command& command);
/// How many ranks fill the machine.
int default_ranks(const Machine& machine, const Command& command);

/// Whether a binding was asked for, so that not to bind would be a failure.
bool demands_binding(const Command& command);
/// Whether ranks may be bound to the same cores, for want of others.
bool may_share_cores(const Command& command);
/// Whether `place` needs the machine's topology in order to decide.
bool needs_topology(int ranks, int cpus, const Command& command);

/// Throws a Failure if what was asked for cannot be met.
Placement place(int ranks, const Machine& machine, const Command& command);

}  // namespace weft::mpirun
