// What a call is told that comes too early or too late.
#pragma once

namespace weft {

/// Throws, and says whether the call came before MPI_Init or after MPI_Finalize.
[[noreturn, gnu::cold]] void fail_not_running();

}  // namespace weft
