// Whether MPI is running, which nearly every call checks first.
#pragma once

namespace weft {

inline constinit bool mpi_running = false;

/// Throws, and says whether the call came before MPI_Init or after MPI_Finalize.
[[noreturn, gnu::cold]] void fail_not_running();

}  // namespace weft
