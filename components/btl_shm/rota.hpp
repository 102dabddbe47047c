// Which rings a turn of progress looks at. A ring that stays empty goes dormant and costs nothing,
// until its sender calls.
//
// The reader sets the ring's `call_wanted`, and stops polling some reviews later. A sender that
// sees the flag clears it and then calls, so a ring that is not polled has its flag set, or a call
// on the way. The sender runs no fence between its frame and its look at the flag, and may miss it.
// But that frame was stored before the flag, and has had thousands of turns to arrive. Should it be
// later still, each review looks at one dormant ring, and the last look before a sleep at all.
#pragma once

#include <cstdint>
#include <vector>

#include "ring.hpp"

namespace weft::shm {

struct RotaCounts {
  std::uint64_t polled_rings = 0;
  std::uint64_t wakings = 0;
};
inline constinit RotaCounts rota_counts;

class Rota {
 public:
  /// Rings whose numbers differ by this share a bit in a word of calls.
  static constexpr std::uint32_t call_groups = 63;
  static constexpr int turns_per_review = 1024;
  /// For how many reviews a ring is still polled once a call is wanted.
  static constexpr int reviews_of_grace = 2;
  static constexpr int most_patience = 32;

  /// It must stay in place from `add` to `remove`.
  struct Ring {
    RingReader reader;
    std::uint32_t number;

    /// The polled rings make a circle. Null while the ring is dormant.
    Ring* next = nullptr;
    std::uint32_t frames_at_review = 0;
    int idle_reviews = 0;
    /// After this many idle reviews a call is wanted. A call costs both sides a few cache misses,
    /// so each one doubles it, and a neighbour that sends now and then stays polled.
    int patience = 1;
  };

  static std::uint64_t call_of(std::uint32_t ring) {
    return std::uint64_t{1} << (ring % call_groups);
  }

  bool has(std::uint32_t number) const {
    return number < by_number_.size() && by_number_[number] != nullptr;
  }
  void add(Ring& ring);
  void remove(Ring& ring);

  /// Calls `read` for each polled ring that has a frame, until it returns true. The next turn
  /// starts after that ring, so that no sender is starved. Returns whether there was a frame.
  template <class Read>
  bool take_turn(Read read) {
    if (--turns_to_review_ == 0) [[unlikely]] {
      review();
    }
    Ring* ring = last_;
    if (ring == nullptr) {
      return false;
    }
    bool busy = false;
    do {
      ring = ring->next;
      if (ring->reader.has_frame()) {
        busy = true;
        if (read(*ring)) {
          last_ = ring;
          break;
        }
      }
    } while (ring != last_);
    return busy;
  }

  /// Polls the rings whose senders have called.
  void answer(std::uint64_t calls);
  /// Returns whether a dormant ring had a frame.
  bool wake_any_with_frames();

 private:
  void review() noexcept;
  bool wake_if_it_has_frame(Ring* ring);
  void wake(Ring& ring);
  void link(Ring& ring);
  void unlink_first();

  /// The ring after this one is polled first. Null if none is polled.
  Ring* last_ = nullptr;
  int turns_to_review_ = turns_per_review;
  /// Null for a ring that has no sender.
  std::vector<Ring*> by_number_;
  std::size_t next_to_glance_at_ = 0;
};

}  // namespace weft::shm
