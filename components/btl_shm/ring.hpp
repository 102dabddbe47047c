// A ring carries frames from one process to another. It lies in the receiver's memory.
//
// Each frame takes one slot, a cache line that holds its flag, its header and a short payload. A
// longer payload goes to a separate data area, so payload bytes never lie where a flag is read.
// Both ends work out where it is in the same way. Neither end needs an atomic read-modify-write for
// a frame: the reader says how far it has come only after each quarter of the ring.
#pragma once

#include <weft/btl.h>
#include <weft/services/memory.h>
#include <weft/services/peers.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "rhythm.hpp"
#include "transfer.hpp"

namespace weft::shm {

inline constexpr std::uint32_t line_size = 64;
/// Processors fetch lines in pairs, so words that different sides write lie this far apart.
inline constexpr std::size_t line_pair_size = 128;

struct alignas(line_size) Slot {
  static constexpr std::size_t payload_capacity = 40;
  /// Added to a size, it says that the slot holds only the name of a cell, which has the payload.
  static constexpr std::uint32_t payload_elsewhere = 1 << 23;

  /// Written last: from the top, the payload's size in 24 bits, the kind in 8, and the count of
  /// frames so far, this one included, in 32.
  std::atomic<std::uint64_t> flag;
  weft_frame_header header;
  std::array<std::byte, payload_capacity> payload;
};

/// How far one end has come. Both counts wrap round. It is aligned as one word, without which clang
/// leaves its atomic operations to a library.
struct alignas(std::uint64_t) Position {
  std::uint32_t frames = 0;
  std::uint32_t data = 0;
};

/// The start of a ring. The slots and the data area follow.
struct RingHead {
  // The first five are written once, by the sender.
  alignas(line_pair_size) weft_process_name sender;
  weft_shared sender_doorbell;
  weft_shared sender_stage;
  std::uint64_t sender_pid_namespace;
  std::uint32_t serial;
  /// Set by a reader that means to stop polling the ring. The sender reads it after each frame, and
  /// if it is set, clears it and calls the reader.
  std::atomic<std::uint32_t> call_wanted;

  alignas(line_pair_size) std::atomic<Position> consumed;
  /// Set by a sender that found no room, so that the reader rings its doorbell.
  std::atomic<bool> sender_blocked;

  alignas(line_pair_size) Transfer transfer;
};

/// Both sizes are powers of two.
struct RingShape {
  std::uint32_t slots;
  std::uint32_t data_size;

  /// With less than a quarter not yet reported and one payload skipped at the end, an empty ring
  /// still has room for this.
  std::size_t max_payload() const { return data_size / 4; }
  /// In whole pages.
  std::size_t footprint() const {
    return (sizeof(RingHead) + slots * sizeof(Slot) + data_size + 4095) & ~std::size_t{4095};
  }
};

/// What both ends of a ring do alike.
class RingEnd {
 public:
  RingHead& head() const { return *head_; }

 protected:
  RingEnd(void* memory, RingShape shape)
      : slots_(reinterpret_cast<Slot*>(static_cast<RingHead*>(memory) + 1)),
        data_(reinterpret_cast<std::byte*>(slots_ + shape.slots)),
        shape_(shape),
        head_(static_cast<RingHead*>(memory)) {}

  Slot& slot_ahead(std::uint32_t distance) const {
    return slots_[(position_.frames + distance) & (shape_.slots - 1)];
  }
  Slot& next_slot() const { return slot_ahead(0); }
  std::byte* data_at(std::uint32_t place) const { return data_ + (place & (shape_.data_size - 1)); }

  /// Where the next long payload starts. It never wraps round the end of the data area.
  std::uint32_t place_for(std::uint32_t size) const {
    const std::uint32_t left = shape_.data_size - (position_.data & (shape_.data_size - 1));
    return size <= left ? position_.data : position_.data + left;
  }
  static std::uint32_t whole_lines(std::uint32_t size) {
    return (size + line_size - 1) & ~(line_size - 1);
  }

  Slot* slots_;
  std::byte* data_;
  RingShape shape_;
  Position position_;
  /// The reader's position, as it was last written to the head or read from it.
  Position reported_;
  RingHead* head_;
};

class RingWriter : public RingEnd {
 public:
  RingWriter(void* memory, RingShape shape) : RingEnd(memory, shape) {}

  /// Room for the next frame's payload, or null.
  [[gnu::always_inline]] std::byte* reserve(std::uint32_t size) {
    if (size <= Slot::payload_capacity) {
      return room_up_to(reported_.data) ? next_slot().payload.data() : nullptr;
    }
    const std::uint32_t place = place_for(size);
    if (!room_up_to(place + whole_lines(size))) {
      return nullptr;
    }
    position_.data = place + whole_lines(size);
    return data_at(place);
  }

  /// Before a long copy, so that the next one need not wait for the slot's line.
  [[gnu::always_inline]] void prefetch_slot() const { prefetch_for_writing(&next_slot()); }

  [[gnu::always_inline]] void commit(std::uint32_t kind, weft_frame_header header,
                                     std::uint64_t size) {
    Slot& slot = next_slot();
    // Word by word: one wide copy would go through the stack, and wait for every earlier store.
    std::atomic_ref(slot.header.words[0]).store(header.words[0], std::memory_order_relaxed);
    std::atomic_ref(slot.header.words[1]).store(header.words[1], std::memory_order_relaxed);
    slot.flag.store(size << 40 | std::uint64_t{kind} << 32 | ++position_.frames,
                    std::memory_order_release);
    const bool fits_slot = size <= Slot::payload_capacity;
    rhythm.note_sent(fits_slot ? &next_slot() : nullptr);
    if (fits_slot && rhythm.in_burst()) {
      // The second is for a line that has far to come, and the first in case the reader's processor
      // has fetched it back meanwhile.
      prefetch_for_writing(&slot_ahead(2));
      prefetch_for_writing(&slot_ahead(8));
    }
  }

  std::uint32_t call_wanted() const { return head_->call_wanted.load(std::memory_order_relaxed); }
  /// After a frame: whether this side now has to call the reader.
  bool take_wish_for_call() const {
    return call_wanted() != 0 && head_->call_wanted.exchange(0) != 0;
  }

 private:
  bool known_room_up_to(std::uint32_t data_end) const {
    return position_.frames - reported_.frames < shape_.slots &&
           static_cast<std::int32_t>(data_end - reported_.data) <=
               static_cast<std::int32_t>(shape_.data_size);
  }
  bool room_up_to(std::uint32_t data_end) {
    return known_room_up_to(data_end) || look_for_room(data_end);
  }

  [[gnu::noinline]] bool look_for_room(std::uint32_t data_end) {
    reported_ = head_->consumed.load();
    if (!known_room_up_to(data_end) && !head_->sender_blocked.load()) {
      // Either the reader sees the flag after its next report, or we see that report now.
      head_->sender_blocked.store(true);
      reported_ = head_->consumed.load();
    }
    return known_room_up_to(data_end);
  }
};

struct Frame {
  std::uint32_t kind;
  weft_frame_header header;
  const std::byte* payload;
  std::uint32_t size;
};

class RingReader : public RingEnd {
 public:
  RingReader(void* memory, RingShape shape) : RingEnd(memory, shape) {}

  bool has_frame() const {
    return static_cast<std::uint32_t>(next_slot().flag.load(std::memory_order_acquire)) ==
           position_.frames + 1;
  }

  /// The frame lasts until the next `report`.
  Frame take() {
    rhythm.note_arrival();
    const Slot& slot = next_slot();
    const std::uint64_t flag = slot.flag.load(std::memory_order_relaxed);
    Frame frame{static_cast<std::uint8_t>(flag >> 32), slot.header, slot.payload.data(),
                static_cast<std::uint32_t>(flag >> 40)};
    if (frame.size > Slot::payload_capacity && frame.size < Slot::payload_elsewhere) {
      const std::uint32_t place = place_for(frame.size);
      frame.payload = data_at(place);
      position_.data = place + whole_lines(frame.size);
    }
    ++position_.frames;
    return frame;
  }

  [[gnu::always_inline]] void prefetch_slot() const { __builtin_prefetch(&next_slot()); }

  bool report_is_due() const {
    return position_.frames - reported_.frames >= shape_.slots / 4 ||
           position_.data - reported_.data >= shape_.data_size / 4;
  }

  /// Gives back the room of the frames taken. Returns whether the sender is waiting for it.
  bool report() {
    reported_ = position_;
    head_->consumed.store(position_);
    return head_->sender_blocked.load() && head_->sender_blocked.exchange(false);
  }

  std::uint32_t frames_taken() const { return position_.frames; }
  std::uint32_t capacity() const { return shape_.slots; }
};

}  // namespace weft::shm
