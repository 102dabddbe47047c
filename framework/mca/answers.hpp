// What components answer: the reasons that they record, and errors that name the component where
// it has given no reason, or a status that its entry may not give.
#pragma once

#include <weft/component.h>

#include <string>
#include <string_view>
#include <weft/error.hpp>

namespace weft {

/// `weft_report_services.fail` and `reason`.
weft_status record_reason(weft_status status, const char* reason);
const char* last_reason();
/// The program has been told of a failure, so the last reason explains no later one.
void retire_reason();

/// Why the entry gave this status, which is none that it may give on success. A reason is good for
/// one failure.
std::string reason_for(weft_status status, const weft_component& component, const char* entry);

/// These find the component by `entry`, the address of a function in its table.
[[noreturn, gnu::cold]] void fail_answer(weft_status status, const void* entry);
/// Records the reason, and returns a legal error class.
[[gnu::cold]] weft_status record_answer(weft_status status, const void* entry);
/// For an entry that has succeeded with a result that the core cannot use: "no module".
[[noreturn, gnu::cold]] void fail_result(const void* entry, std::string_view result);
/// The same for the entry of that name, in the table that has `any_entry`.
[[noreturn, gnu::cold]] void fail_result(const void* any_entry, std::string_view name,
                                         std::string_view result);
/// For a completion with any status but WEFT_OK.
[[gnu::cold]] Error failure_in_completion(weft_status status, const void* entry);

template <class Function>
const void* address_of(Function* entry) {
  return reinterpret_cast<const void*>(entry);
}

/// Passes on the status that `entry` gave if it is WEFT_OK or among `allowed`, and otherwise
/// throws. `entry` is read only then.
template <weft_status... allowed, class Function>
[[gnu::always_inline]] inline weft_status vetted(weft_status status, Function* const& entry) {
  if (status != WEFT_OK && ((status != allowed) && ...)) [[unlikely]] {
    fail_answer(status, address_of(entry));
  }
  return status;
}

/// Calls an entry of a component's table, and returns its `vetted` answer.
template <weft_status... allowed, class Function, class... Arguments>
[[gnu::always_inline]] inline weft_status call_entry(Function* const& entry,
                                                     Arguments... arguments) {
  return vetted<allowed...>(entry(arguments...), entry);
}

/// The same for a caller that hands statuses on: a failure is returned, with its reason recorded.
template <weft_status... allowed, class Function, class... Arguments>
weft_status relay_entry(Function* const& entry, Arguments... arguments) {
  const weft_status status = entry(arguments...);
  return status == WEFT_OK || ((status == allowed) || ...)
             ? status
             : record_answer(status, address_of(entry));
}

}  // namespace weft
