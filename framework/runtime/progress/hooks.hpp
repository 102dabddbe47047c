// The list of progress hooks, as the rest of the progress engine sees it.
#pragma once

#include <weft/services/progress.h>

#include <cstdint>
#include <span>

namespace weft {

/// Which thread drives the hooks.
enum class Driver { application, background };

inline bool may_drive(Driver driver, const weft_progress_hook* hook) {
  return hook != nullptr && (driver == Driver::application || hook->application_only == 0);
}

/// Entries may be null.
std::span<weft_progress_hook* const> all_hooks();

/// Whether the caller is within a hook, where the gate must stay closed.
bool in_hook();
/// Whether any hook is more than a watch.
bool hooks_have_work();

/// `progress`, for the background thread.
bool progress_in_background();

/// Changes whenever the application makes progress. It needs no gate.
std::uint32_t application_turns();

}  // namespace weft
