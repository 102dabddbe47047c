// Point-to-point calls and the message services, at the start and end of MPI.
#pragma once

namespace weft {

void start_point_to_point();
/// Waits for the messages in the process's send buffer.
void stop_point_to_point();

}  // namespace weft
