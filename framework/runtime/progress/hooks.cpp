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

class HookList {
 public:
  void add(weft_progress_hook& hook) { hooks_.push_back(&hook); }
  void note_watch(const weft_progress_hook& hook) { watches_.push_back(&hook); }

  void remove(weft_progress_hook& hook) {
    std::erase(watches_, &hook);
    const auto place = std::find(hooks_.begin(), hooks_.end(), &hook);
    if (place == hooks_.end()) {
      return;
    }
    if (running_) {
      *place = nullptr;
      needs_sweeping_ = true;
    } else {
      hooks_.erase(place);
    }
  }

  template <Driver driver>
  bool run() noexcept {
    if constexpr (driver == Driver::application) {
      turns_.store(turns() + 1, std::memory_order_relaxed);
    }
    if (running_) [[unlikely]] {
      return false;
    }
    running_ = true;
    int events = 0;
    // NOLINTNEXTLINE(modernize-loop-convert): a hook may add another, which moves the list.
    for (std::size_t index = 0; index < hooks_.size(); ++index) {
      weft_progress_hook* hook = hooks_[index];
      if (may_drive(driver, hook)) {
        events |= hook->poll(hook);
      }
    }
    running_ = false;
    if (needs_sweeping_) [[unlikely]] {
      sweep();
    }
    if (events != 0) {
      sleepers_have_news = true;
    }
    return events != 0;
  }

  std::span<weft_progress_hook* const> all() const { return hooks_; }
  bool running() const { return running_; }
  bool has_work() const { return hooks_.size() > watches_.size(); }
  std::uint32_t turns() const { return turns_.load(std::memory_order_relaxed); }

 private:
  [[gnu::noinline]] void sweep() {
    std::erase(hooks_, nullptr);
    needs_sweeping_ = false;
  }

  /// A hook that is removed while hooks run leaves a null, which is swept away afterwards.
  std::vector<weft_progress_hook*> hooks_;
  bool running_ = false;
  bool needs_sweeping_ = false;
  std::atomic<std::uint32_t> turns_ = 0;
  /// Those hooks that came by `add_watch`.
  std::vector<const weft_progress_hook*> watches_;
};

constinit Immortal<HookList> hook_list;

}  // namespace

void add_hook(weft_progress_hook& hook) noexcept {
  or_fatal([&] { hook_list->add(hook); });
  sleepers_have_news = true;
}

void add_watch(weft_progress_hook& hook) noexcept {
  or_fatal([&] { hook_list->note_watch(hook); });
  add_hook(hook);
}

void remove_hook(weft_progress_hook& hook) {
  hook_list->remove(hook);
}

std::span<weft_progress_hook* const> all_hooks() {
  return hook_list->all();
}

bool in_hook() {
  return hook_list->running();
}

bool hooks_have_work() {
  return hook_list->has_work();
}

bool progress() {
  return hook_list->run<Driver::application>();
}

bool progress_in_background() {
  return hook_list->run<Driver::background>();
}

std::uint32_t application_turns() {
  return hook_list->turns();
}

}  // namespace weft
