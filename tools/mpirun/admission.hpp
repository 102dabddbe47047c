// Whether mpirun can take on another job. Each check throws a Failure that says why not.
#pragma once

#include <vector>

#include "command/command.hpp"
#include "machine/process.hpp"

namespace weft::mpirun {

/// `ranks` counts those of all jobs.
void check_descriptors(long ranks, const OutputPlan& output, const ProcessStarter& starter);
void check_spawnable(const std::vector<Program>& programs);

}  // namespace weft::mpirun
