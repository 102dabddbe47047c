// What Slurm says about the allocation or the step that this process is in.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "command/places.hpp"

namespace weft::mpirun {

/// A variable's value; empty if it is not set.
std::string variable_text(const char* name);

/// One count for each node, from a variable such as "16(x3),8". None if it is not set.
std::vector<int> counts_per_node(const char* variable);

/// Whether srun started this process.
bool is_slurm_task();

/// The allocation's nodes, with their tasks as slots. It asks scontrol.
std::vector<Host> slurm_hosts();

/// How many packages, cores or hardware threads each of its nodes has. It asks sinfo.
std::map<std::string, int> parts_of_slurm_nodes(Level level);

}  // namespace weft::mpirun
