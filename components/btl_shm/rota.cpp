// Rings going dormant, and waking.
#include "rota.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::shm {
namespace {

/// Returns whether the ring is still to be polled.
bool age(Rota::Ring& ring) {
  std::atomic<std::uint32_t>& call_wanted = ring.reader.head().call_wanted;
  const std::uint32_t frames = ring.reader.frames_taken();
  if (std::exchange(ring.frames_at_review, frames) != frames) {
    // The sender may have missed the flag, and nothing else would clear it.
    if (std::exchange(ring.idle_reviews, 0) >= ring.patience) {
      call_wanted.store(0, std::memory_order_relaxed);
    }
  } else if (++ring.idle_reviews == ring.patience) {
    call_wanted.store(1);
  }
  return ring.idle_reviews < ring.patience + Rota::reviews_of_grace;
}

}  // namespace

void Rota::add(Ring& ring) {
  by_number_.resize(std::max<std::size_t>(by_number_.size(), ring.number + 1));
  by_number_[ring.number] = &ring;
  link(ring);
}

void Rota::remove(Ring& ring) {
  by_number_[ring.number] = nullptr;
  if (ring.next != nullptr) {
    while (last_->next != &ring) {
      last_ = last_->next;
    }
    unlink_first();
  }
}

/// It goes by the flag and not by a frame: a slow sender may call for one that was read long ago.
void Rota::answer(std::uint64_t calls) {
  for (; calls != 0; calls &= calls - 1) {
    for (std::size_t number = std::countr_zero(calls); number < by_number_.size();
         number += call_groups) {
      Ring* const ring = by_number_[number];
      if (ring != nullptr && ring->idle_reviews >= ring->patience &&
          ring->reader.head().call_wanted.load(std::memory_order_relaxed) == 0) {
        wake(*ring);
      }
    }
  }
}

bool Rota::wake_any_with_frames() {
  return std::ranges::any_of(by_number_, [this](Ring* ring) { return wake_if_it_has_frame(ring); });
}

[[gnu::noinline]] void Rota::review() noexcept {
  turns_to_review_ = turns_per_review;
  const Ring* const end = last_;
  for (const Ring* ring = nullptr; ring != end;) {
    Ring& first = *last_->next;
    ring = &first;
    if (age(first)) {
      last_ = &first;
    } else {
      unlink_first();
    }
  }
  if (!by_number_.empty()) {
    wake_if_it_has_frame(by_number_[next_to_glance_at_++ % by_number_.size()]);
  }
}

bool Rota::wake_if_it_has_frame(Ring* ring) {
  if (ring == nullptr || ring->next != nullptr || !ring->reader.has_frame()) {
    return false;
  }
  ring->reader.head().call_wanted.store(0, std::memory_order_relaxed);
  wake(*ring);
  return true;
}

/// A ring that was about to go dormant only starts afresh.
void Rota::wake(Ring& ring) {
  ring.idle_reviews = 0;
  ring.patience = std::min(2 * ring.patience, most_patience);
  if (ring.next == nullptr) {
    ++rota_counts.wakings;
    link(ring);
  }
}

void Rota::link(Ring& ring) {
  if (last_ == nullptr) {
    last_ = &ring;
  }
  ring.next = last_->next;
  last_->next = &ring;
  ++rota_counts.polled_rings;
}

void Rota::unlink_first() {
  Ring& first = *last_->next;
  last_->next = first.next;
  first.next = nullptr;
  if (last_ == &first) {
    last_ = nullptr;
  }
  --rota_counts.polled_rings;
}

}  // namespace weft::shm
