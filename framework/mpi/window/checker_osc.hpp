// One-sided communication under a memory checker.
#pragma once

#include "mpi/window/window.hpp"
#include "runtime/checkers/checkers.hpp"

namespace weft {

/// Replaces an osc's table and state by ones that show the checker each operation's buffers, and
/// pass it on. No operation may go round it by the views, and a table in front of it must leave
/// completions as they are, since it takes each for a request's.
void show_osc_to_checker(Window& window, weft_osc& table, weft_osc_window*& state);

/// Others may have written the window's memory, and it must still be there.
void show_memory_to_checker(Window& window);

inline void synchronize_with_checker(Window& window) {
  if (under_checker()) [[unlikely]] {
    show_memory_to_checker(window);
  }
}

}  // namespace weft
