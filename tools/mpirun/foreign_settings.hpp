// Other libraries' settings that place ranks, as options weaker than those of the command line.
#pragma once

#include "command/command.hpp"
#include "mca/parameters/launch_options.hpp"

namespace weft::mpirun {

/// Adds those that were given with -env or --prtemca.
void add_foreign_settings(const Command& command, LaunchOptions& options);

/// Applies each that the job can start with, and names the others. The parameters must have been
/// read, and the hosts not yet settled.
void follow_foreign_settings(Command& command);

}  // namespace weft::mpirun
