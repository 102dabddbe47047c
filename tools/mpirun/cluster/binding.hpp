// Binding under another launcher. That launcher only chooses each rank's host; the rank then binds
// itself, by the rules of a job on one machine, so that an option means the same everywhere.
#pragma once

#include "command/command.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

/// Whether anything was said about CPUs. If not, they are left to the launcher.
bool ranks_bind_themselves(const Command& command);

/// The options that carry it to `mpirun --start-rank`.
Names binding_options(const Command& command);

/// Binds this process as those options say, or throws a Failure. The launcher's variables must
/// say which rank it is.
void bind_own_rank(Command command);

}  // namespace weft::mpirun
