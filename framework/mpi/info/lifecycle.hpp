// MPI_INFO_ENV at the start of MPI. Info objects outlive MPI_Finalize, so nothing stops.
#pragma once

namespace weft {

/// Adds what is known only once the job is joined, such as its size and the thread level.
void start_info(int thread_level);

}  // namespace weft
