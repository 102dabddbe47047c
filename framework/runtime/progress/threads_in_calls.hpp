// Seeing which calls the other threads are in. A call leaves nothing but its thread's own
// variables, so that is where this looks. The threads notice nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/progress/call_notes.hpp"

namespace weft {

struct ThreadInCall {
  int id = 0;
  /// Copies of its `current_call` and `call_notes`, and of the names to which they point.
  const char* call = nullptr;
  CallNotes notes{};
  std::string call_name{};
  std::string paused_call_name{};
};

/// Those with a current or a paused call. Nothing if the system hides any thread, or if threads
/// came or went meanwhile.
std::optional<std::vector<ThreadInCall>> threads_in_calls();

}  // namespace weft
