// What components answer: the reasons that they record, and errors that name the component where
// it has given no reason, or a status that its entry may not give.
#pragma once

#include <weft/component.h>

#include <string>

namespace weft {

/// `weft_report_services.fail` and `reason`.
weft_status record_reason(weft_status status, const char* reason);
const char* last_reason();

/// Why the entry gave this status, which is none that it may give on success. A reason is good for
/// one failure.
std::string reason_for(weft_status status, const weft_component& component, const char* entry);

/// Throws an Error with that reason. `entry` is the address of a function in a component's table.
[[noreturn, gnu::cold]] void fail_answer(weft_status status, const void* entry);

/// Passes on the status that `entry` gave if it is WEFT_OK or among `allowed`, and otherwise
/// throws. `entry` is read only then.
template <weft_status... allowed, class Function>
[[gnu::always_inline]] inline weft_status vetted(weft_status status, Function* const& entry) {
  if (status != WEFT_OK && ((status != allowed) && ...)) [[unlikely]] {
    fail_answer(status, reinterpret_cast<const void*>(entry));
  }
  return status;
}

/// Calls an entry of a component's table, and returns its `vetted` answer.
template <weft_status... allowed, class Function, class... Arguments>
[[gnu::always_inline]] inline weft_status ask(Function* const& entry, Arguments... arguments) {
  return vetted<allowed...>(entry(arguments...), entry);
}

}  // namespace weft
