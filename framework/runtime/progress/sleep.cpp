// The watcher and its followers.
#include "runtime/progress/sleep.hpp"

#include <algorithm>

namespace weft {
namespace {

struct Sleepers {
  /// Followers sleep on this count of the times that a watcher has woken.
  std::atomic<std::uint32_t> watcher_wakings = 0;
  std::atomic<int> followers = 0;
  Nanoseconds longest_sleep = forever;
  /// What the hook that is being armed has asked for.
  Nanoseconds brief_sleep = forever;
};
constinit Sleepers sleepers;

/// The watcher may be held up, as by a signal's handler, and would then wake nobody.
constexpr Nanoseconds longest_following = 500 * millisecond;

}  // namespace

void keep_sleeps_short() {
  sleepers.longest_sleep = millisecond;
}

void sleep_briefly(Nanoseconds limit) {
  sleepers.brief_sleep = std::clamp<Nanoseconds>(limit, 0, sleepers.brief_sleep);
}

Sleep::Sleep(Driver driver, Nanoseconds limit) noexcept
    : driver_(driver), limit_(std::min(limit, sleepers.longest_sleep)) {
  share_news();
  wakings_seen_ = sleepers.watcher_wakings.load();
  if (doorbell_watched.load()) {
    return;
  }
  try {
    gather_descriptors();
    arm_doorbell(!descriptors_.empty());
  } catch (const std::exception&) {
    // Out of descriptors or memory. The hooks are polled instead.
    descriptors_.clear();
    limit_ = std::min(limit_, millisecond);
    arm_doorbell(false);
  }
  doorbell_watched.store(true);
  watching_ = true;
}

void Sleep::gather_descriptors() {
  for (const weft_progress_hook* hook : all_hooks()) {
    if (may_drive(driver_, hook) && hook->descriptor >= 0) {
      descriptors_.push_back({hook->descriptor, POLLIN, 0});
    }
  }
  if (!descriptors_.empty()) {
    // The doorbell adds its own.
    descriptors_.reserve(descriptors_.size() + 1);
  }
}

bool Sleep::arm() {
  if (watching_) {
    for (weft_progress_hook* hook : all_hooks()) {
      if (may_drive(driver_, hook) && hook->arm != nullptr && !arm(*hook)) {
        return false;
      }
    }
  }
  return true;
}

bool Sleep::arm(weft_progress_hook& hook) {
  sleepers.brief_sleep = forever;
  const bool armed = hook.arm(&hook) != 0;
  if (sleepers.brief_sleep != forever) {
    limit_ = std::min(limit_, sleepers.brief_sleep);
    // Another hook may have the same descriptor, and poll passes over a negative one.
    const auto own = std::ranges::find(descriptors_, hook.descriptor, &pollfd::fd);
    if (own != descriptors_.end()) {
      own->fd = -1;
    }
  }
  return armed;
}

void Sleep::block() {
  if (watching_) {
    block_on_doorbell(descriptors_, limit_);
    stop_watching();
  } else {
    sleepers.followers.fetch_add(1);
    futex_wait(&sleepers.watcher_wakings, wakings_seen_, std::min(limit_, longest_following));
    sleepers.followers.fetch_sub(1);
  }
}

/// In this order, a thread that finds the post taken is sure to see the count change afterwards.
void Sleep::stop_watching() {
  if (!watching_) {
    return;
  }
  watching_ = false;
  disarm_doorbell();
  doorbell_watched.store(false);
  sleepers.watcher_wakings.fetch_add(1);
  if (sleepers.followers.load() != 0) {
    futex_wake_all(&sleepers.watcher_wakings);
  }
}

}  // namespace weft
