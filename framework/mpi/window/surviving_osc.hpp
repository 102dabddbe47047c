// One-sided operations in a job that goes on when a rank dies.
#pragma once

#include "mpi/window/window.hpp"

namespace weft {

/// Replaces an osc's table and state by ones that keep operations from a dead target, and report
/// them at the call that would have completed them. Completions are passed on as they are.
void let_osc_survive(Window& window, weft_osc& table, weft_osc_window*& state);

}  // namespace weft
