// What Slurm's variables say about the allocation or the step that this process is in.
#pragma once

#include <string>
#include <vector>

namespace weft::mpirun {

/// A variable's value; empty if it is not set.
std::string variable_text(const char* name);

/// One count for each node, from a variable such as "16(x3),8". None if it is not set.
std::vector<int> counts_per_node(const char* variable);

}  // namespace weft::mpirun
