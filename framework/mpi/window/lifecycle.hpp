// Windows at the end of MPI.
#pragma once

namespace weft {

/// Ends the windows that the program did not free. It is collective over the ranks of each.
void stop_windows();

}  // namespace weft
