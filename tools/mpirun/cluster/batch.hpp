// The allocations of PBS, LSF and Grid Engine, which mpirun reads itself, and that of Flux.
#pragma once

#include <optional>

#include "command/command.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

struct Batch {
  const char* scheduler;
  /// The one that gave the hosts.
  const char* variable;
  /// In the scheduler's order. Each has its count of slots.
  std::vector<Host> hosts;
};

/// The allocation that the variables describe, if any. Throws a Failure if it cannot be read.
std::optional<Batch> read_batch();

/// Gives the job the allocation's hosts, or those of them that it names. Throws a Failure if it
/// names another.
void confine(Command& command, const Batch& batch);

/// The parameters that keep PRRTE from reading the allocation again, in its own way.
std::vector<Assignment> prrte_parameters_for(const Batch& batch);

bool in_flux();
/// Throws a Failure, with advice, unless Flux says that the allocation has one node.
void require_one_flux_node();

}  // namespace weft::mpirun
