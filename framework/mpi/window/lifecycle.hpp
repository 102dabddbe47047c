// Windows at the end of MPI.
#pragma once

#include "support/ref.hpp"

namespace weft {

/// Ends the windows of that origin which the program did not free. It is collective over the ranks
/// of each.
void stop_windows(const Counted* origin);

}  // namespace weft
