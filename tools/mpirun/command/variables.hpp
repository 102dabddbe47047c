// Which of mpirun's own variables the ranks inherit.
#pragma once

#include "command/command.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

/// What -genvnone withholds: all that we have, but for what a login or a launcher would set anyway.
Names inherited_variables();

/// The variables that `program` must not inherit. One that the command sets is never among them.
Names withheld_variables(const Program& program, const Command& command);

}  // namespace weft::mpirun
