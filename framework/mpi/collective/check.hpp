// The check that `mpi_check` makes of each collective call.
#pragma once

#include <weft/coll.h>

#include "mpi/collective/form.hpp"
#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Collective. Ends the job unless every rank makes the same call with arguments that agree.
void check_collective(Communicator& communicator, const weft_coll_call& call, Form form);

}  // namespace weft
