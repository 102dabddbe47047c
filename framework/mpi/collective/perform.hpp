// Carrying out a checked collective call, in any of its forms.
#pragma once

#include "mpi/collective/check.hpp"
#include "mpi/collective/form.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/profile/notes.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

/// As `perform`, and keeps the call's types and operation alive while it needs them.
void perform_holding(Communicator& communicator, const weft_coll_call& call, Form form);

/// As `perform`, while `watching()`.
[[gnu::cold]] void perform_watched(Communicator& communicator, const weft_coll_call& call,
                                   Form form);

/// Runs a blocking call; makes the request of any other.
inline void perform(Communicator& communicator, const weft_coll_call& call, Form form) {
  if (watching()) [[unlikely]] {
    return perform_watched(communicator, call, form);
  }
  if (profiling) [[unlikely]] {
    note_collective_bytes(communicator, call);
  }
  // Only another thread can free a type while a blocking call uses it.
  if (form.mode == Form::blocking && gate_mode != GateMode::locked) [[likely]] {
    Selection::run(communicator, call);
  } else {
    perform_holding(communicator, call, form);
  }
}

}  // namespace weft
