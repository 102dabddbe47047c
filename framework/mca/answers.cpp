// Keeps each thread's last reason, and finds the component to which an entry belongs.
#include "mca/answers.hpp"

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <utility>
#include <weft/plugin.hpp>

#include "mca/components/framework_kind.hpp"
#include "mca/components/registry.hpp"
#include "support/spare_memory.hpp"

namespace weft {
namespace {

/// The last of MPI's error classes. Above it lie those that programs add.
constexpr weft_status last_error_class = 62;

/// The status that this thread's last reason is for, or WEFT_OK once it has been told.
constinit thread_local weft_status status_with_reason = WEFT_OK;

/// The hash of this thread's last message that blamed a component. It may come back as a reason, by
/// way of a component that hands statuses on, and is then not quoted in the next such message.
constinit thread_local std::size_t last_blame = 0;

/// Each thread's last reason. A thread_local string would be gone by the time exit handlers run.
pthread_key_t reason_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, std::free);
    return made;
  }();
  return key;
}

bool is_error_class(weft_status status) {
  return (status > 0 && status <= last_error_class) || status == WEFT_ERR_REVOKED;
}

/// `name_culprit` gives "the btl component x, in 'send',". It runs only if that is at fault.
template <class NameCulprit>
Error failure_of(weft_status status, NameCulprit name_culprit) {
  const weft_status recorded = std::exchange(status_with_reason, WEFT_OK);
  if (is_error_class(status) && recorded == status) {
    return {status, last_reason()};
  }
  const std::string culprit = name_culprit();
  std::string fault =
      is_error_class(status)
          ? fmt::format("{} failed with error class {} and gave no reason", culprit, status)
          : fmt::format("{} gave the illegal status {}", culprit, status);
  const std::hash<std::string_view> hash;
  if (recorded > 0 && hash(last_reason()) != last_blame) {
    fault += fmt::format(" (last recorded: {})", last_reason());
  }
  last_blame = hash(fault);
  return {is_error_class(status) ? status : WEFT_ERR_INTERN, fault};
}

std::string name_entry(const weft_component& component, std::string_view entry) {
  return fmt::format("the {} component {}, in '{}',", component.framework, component.name, entry);
}

struct FoundEntry {
  const Component* component = nullptr;
  Names names;  ///< One function may serve several entries.
};

FoundEntry find_entry(const void* function) {
  for (const Component& component : process_registry().components()) {
    if (component.loaded == nullptr || function == nullptr) {
      continue;
    }
    Names names;
    for (const TableEntry& entry : find_framework(component.framework)->entries) {
      if (entry.in(component.descriptor.table) == function) {
        names.emplace_back(entry.name);
      }
    }
    if (!names.empty()) {
      return {&component, std::move(names)};
    }
  }
  return {};
}

std::string name_entry(const void* function) {
  const auto [component, names] = find_entry(function);
  return component == nullptr ? "a component"
                              : name_entry(component->descriptor, joined(names, "' or '"));
}

[[noreturn]] void blame_result(const std::string& culprit, std::string_view result) {
  fail(WEFT_ERR_INTERN, "{} reported no failure but gave {}", culprit, result);
}

}  // namespace

weft_status record_reason(weft_status status, const char* reason) {
  if (status == WEFT_ERR_NO_MEM) {
    release_spare_memory();
  }
  void* previous = pthread_getspecific(reason_key());  // `reason` may point into it.
  pthread_setspecific(reason_key(), reason == nullptr ? nullptr : strdup(reason));
  std::free(previous);
  status_with_reason = reason == nullptr || *last_reason() == '\0' ? WEFT_OK : status;
  return status;
}

const char* last_reason() {
  const void* reason = pthread_getspecific(reason_key());
  return reason == nullptr ? "no reason was given" : static_cast<const char*>(reason);
}

void retire_reason() {
  status_with_reason = WEFT_OK;
}

std::string reason_for(weft_status status, const weft_component& component, const char* entry) {
  return failure_of(status, [&] { return name_entry(component, entry); }).what();
}

void fail_answer(weft_status status, const void* entry) {
  throw failure_of(status, [&] { return name_entry(entry); });
}

weft_status record_answer(weft_status status, const void* entry) {
  return guarded([&] { fail_answer(status, entry); });
}

void fail_result(const void* entry, std::string_view result) {
  blame_result(name_entry(entry), result);
}

void fail_result(const void* any_entry, std::string_view name, std::string_view result) {
  const Component* owner = find_entry(any_entry).component;
  blame_result(owner == nullptr ? "a component" : name_entry(owner->descriptor, name), result);
}

Error failure_in_completion(weft_status status, const void* entry) {
  return failure_of(status, [&] {
    const Component* owner = find_entry(entry).component;
    return owner == nullptr ? "a completion"
                            : fmt::format("the {} component {}, in a completion,", owner->framework,
                                          owner->name);
  });
}

}  // namespace weft
