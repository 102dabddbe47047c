// MPI_Abort and MPI_ERRORS_ABORT, which end only some processes where the job outlives deaths.
#pragma once

#include <mpi.h>

#include <string_view>

namespace weft {

/// Ends the processes of that communicator. It ends all jobs instead if deaths are not outlived, if
/// the handle is invalid or MPI_COMM_WORLD, or if it has several and all that live of this job.
[[noreturn]] void abort_members(MPI_Comm handle, int status, std::string_view text);

}  // namespace weft
