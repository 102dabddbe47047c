// Adding, removing and running progress hooks.
#include "runtime/hooks.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "mca/immortal.hpp"
#include "runtime/progress.hpp"

namespace weft {
namespace {

/// A hook that is removed while hooks run leaves a null, which is swept away afterwards.
constinit Immortal<std::vector<weft_progress_hook*>> hook_list;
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

void add_hook(weft_progress_hook& hook) {
  hook_list->push_back(&hook);
  sleepers_have_news = true;
}

void remove_hook(weft_progress_hook& hook) {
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
