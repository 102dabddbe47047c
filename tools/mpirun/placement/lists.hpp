// The CPUs that a user names outright. Whatever is named must exist and be usable.
#pragma once

#include <string>
#include <vector>

#include "command/command.hpp"
#include "placement/machine.hpp"

namespace weft::mpirun {

/// Leaves the machine only the CPUs of --cpu-set or pe-list, if there is such a list.
void keep_to_list(Machine& machine, const Binding& binding);

/// Whether a rank file gives each rank its cores.
bool has_slot_lists(const Command& command);

/// Whether the binding lists the CPUs of each rank of a host.
bool lists_each_rank(const Binding& binding);
/// Those lists. A host's first rank has the first.
std::vector<Cpus> listed_cpus(const Machine& machine, const Command& command);

/// The CPUs that a rank file's "slot=" gives to a rank.
Cpus cpus_of_slot(const Machine& machine, const Binding& binding, const std::string& slot_list,
                  int rank);

}  // namespace weft::mpirun
