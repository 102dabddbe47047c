// Error handlers at the start and end of MPI.
#pragma once

namespace weft {

void start_errors();
void stop_errors();

}  // namespace weft
