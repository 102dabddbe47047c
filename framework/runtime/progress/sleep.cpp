// The watcher and its followers.
#include "runtime/progress/sleep.hpp"

namespace weft {
namespace {

/// Followers sleep on this count of the times that a watcher has woken.
constinit std::atomic<std::uint32_t> watcher_wakings = 0;
constinit std::atomic<int> followers = 0;
constinit Nanoseconds longest_sleep = forever;
/// What the hook that is being armed has asked for.
constinit Nanoseconds brief_sleep = forever;
/// The watcher may be held up, as by a signal's handler, and would then wake nobody.
constexpr Nanoseconds longest_following = 500 * millisecond;

}  // namespace

void keep_sleeps_short() {
  longest_sleep = millisecond;
}

void sleep_briefly(Nanoseconds limit) {
  brief_sleep = std::clamp<Nanoseconds>(limit, 0, brief_sleep);
}

Sleep::Sleep(Driver driver, Nanoseconds limit) noexcept
    : driver_(driver), limit_(std::min(limit, longest_sleep)) {
  share_news();
  wakings_seen_ = watcher_wakings.load();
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
  brief_sleep = forever;
  const bool armed = hook.arm(&hook) != 0;
  if (brief_sleep != forever) {
    limit_ = std::min(limit_, brief_sleep);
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
    followers.fetch_add(1);
    futex_wait(&watcher_wakings, wakings_seen_, std::min(limit_, longest_following));
    followers.fetch_sub(1);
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
  watcher_wakings.fetch_add(1);
  if (followers.load() != 0) {
    futex_wake_all(&watcher_wakings);
  }
}

}  // namespace weft
