// Dynamic processes at the start and end of MPI.
#pragma once

namespace weft {

/// The last step of MPI_Init: a spawned job meets its parents.
void start_dynamic();

/// Waits until every connected process has disconnected, or is finalizing too.
void stop_dynamic();

}  // namespace weft
