// The predefined datatypes and the data services, at the start and end of MPI.
#pragma once

namespace weft {

void start_datatypes();
/// Also frees the types that the program did not.
void stop_datatypes();

}  // namespace weft
