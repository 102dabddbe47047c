// Under `mpi_check`, what stands between a window and its osc. It sees to it that the program
// leaves the local buffers of each operation alone until a call has completed it.
#pragma once

#include <weft/osc.h>

namespace weft {

class Window;

/// Replaces an osc's table and its state for the window. The new table has no views, so that every
/// operation passes through it.
void check_loans_to_osc(const Window& window, weft_osc& table, weft_osc_window*& state);

}  // namespace weft
