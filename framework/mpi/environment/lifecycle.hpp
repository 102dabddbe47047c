// Starting and stopping the whole library, layer by layer.
//
// MPI_Init and each session are its users. With none left it rests: it owes nobody anything, and
// the launcher takes the rank as finalized, so the process may end in any way. But it keeps its
// components and its connections, for a new user, for as long as the process lasts.
#pragma once

namespace weft {

/// The very first user starts the library, which is collective over the job.
void use_library(int thread_level);
/// The user has finished its own work.
void leave_library();
bool is_last_user();
/// For `mpi_check`. Unless MPI_Finalize does it, the check comes when the process exits.
void check_leaks_once();

}  // namespace weft
