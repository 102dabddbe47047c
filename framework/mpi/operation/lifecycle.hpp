// The predefined operations, at the start and end of MPI.
#pragma once

namespace weft {

void start_operations();
/// Also frees the operations that the program did not.
void stop_operations();

}  // namespace weft
