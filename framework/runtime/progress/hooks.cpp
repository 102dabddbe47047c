// Adding, removing and running progress hooks.
#include "runtime/progress/hooks.hpp"

#include <algorithm>
#include <atomic>
#include <vector>
#include <weft/plugin.hpp>

#include "runtime/progress/progress.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// A hook that is removed while hooks run leaves a null, which is swept away afterwards.
constinit Immortal<std::vector<weft_progress_hook*>> hook_list;
/// Those hooks that came by `add_watch`.
constinit Immortal<std::vector<const weft_progress_hook*>> watch_list;
constinit bool hooks_running = false;
constinit bool hooks_need_sweeping = false;
constinit std::atomic<std::uint32_t> turns_taken = 0;

[[gnu::noinline]] void sweep_hooks() {
  std::erase(*hook_list, nullptr);
  hooks_need_sweeping = false;
}

template <Driver driver>
bool run_hooks() noexcept {
  if (hooks_running) [[unlikely]] {
    return false;
  }
  hooks_running = true;
  int events = 0;
  // NOLINTNEXTLINE(modernize-loop-convert): a hook may add another, which moves the list.
  for (std::size_t index = 0; index < hook_list->size(); ++index) {
    weft_progress_hook* hook = (*hook_list)[index];
    if (may_drive(driver, hook)) {
      events |= hook->poll(hook);
    }
  }
  hooks_running = false;
  if (hooks_need_sweeping) [[unlikely]] {
    sweep_hooks();
  }
  if (events != 0) {
    sleepers_have_news = true;
  }
  return events != 0;
}

}  // namespace

void add_hook(weft_progress_hook& hook) noexcept {
  or_fatal([&] { hook_list->push_back(&hook); });
  sleepers_have_news = true;
}

void add_watch(weft_progress_hook& hook) noexcept {
  or_fatal([&] { watch_list->push_back(&hook); });
  add_hook(hook);
}

void remove_hook(weft_progress_hook& hook) {
  std::erase(*watch_list, &hook);
  const auto place = std::find(hook_list->begin(), hook_list->end(), &hook);
  if (place == hook_list->end()) {
    return;
  }
  if (hooks_running) {
    *place = nullptr;
    hooks_need_sweeping = true;
  } else {
    hook_list->erase(place);
  }
}

std::span<weft_progress_hook* const> all_hooks() {
  return *hook_list;
}

bool in_hook() {
  return hooks_running;
}

bool hooks_have_work() {
  return hook_list->size() > watch_list->size();
}

bool progress() {
  turns_taken.store(application_turns() + 1, std::memory_order_relaxed);
  return run_hooks<Driver::application>();
}

bool progress_in_background() {
  return run_hooks<Driver::background>();
}

std::uint32_t application_turns() {
  return turns_taken.load(std::memory_order_relaxed);
}

}  // namespace weft
