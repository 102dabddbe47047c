// Collective calls under `mpi_check`.
#pragma once

#include <weft/coll.h>

#include "mpi/collective/form.hpp"
#include "mpi/communicator/communicator.hpp"

namespace weft {

/// As `perform`. The job ends unless every rank makes the same call with arguments that agree.
void perform_checked(Communicator& communicator, const weft_coll_call& call, Form form);

}  // namespace weft
