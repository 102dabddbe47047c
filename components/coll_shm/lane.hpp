// How ranks pass data through their common memory. A lane carries one sequence of calls, and a call
// has numbered rounds. In each, some ranks post a piece of data and others read it. Only one rank
// at a time may write a word, so there are no locks and no atomic read-modify-writes. Nothing here
// waits.
#pragma once

#include <weft/services/progress.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <weft/copy.hpp>
#include <weft/copy/engine.hpp>
#include <weft/plugin.hpp>

#include "signature.hpp"

namespace weft::shm {

using RoundNumber = std::uint64_t;

/// The ranks of a communicator, as one of them sees them.
struct Members {
  weft_communicator* communicator;
  int rank;
  int ranks;
  /// Whether any of them has to share its CPU.
  bool crowded;
  /// Of the other ranks.
  std::span<weft_doorbell* const> doorbells;
};

/// One rank's post in one round. The flag shares a cache line with the start of the data.
struct alignas(256) Slot {
  /// Twice the round's number, plus 1 if the data is in the rank's bank. `data` then says where.
  std::atomic<std::uint64_t> flag;
  Signature signature;
  std::array<std::byte, 240> data;
};

/// The last round of which a rank will read no more. Others look only when they run out of room.
struct Finished {
  alignas(128) std::atomic<RoundNumber> exactly;
  /// Changes only every few calls, so that a rank which runs ahead can watch it and slow nobody.
  alignas(128) std::atomic<RoundNumber> roughly;
};

/// The posts of one round.
class Round {
 public:
  Round(RoundNumber number, const Slot* slots, const std::byte* banks)
      : number_(number), slots_(slots), banks_(banks) {}

  bool posted(int rank) const {
    return slots_[rank].flag.load(std::memory_order_acquire) / 2 == number_;
  }
  Signature signature(int rank) const { return slots_[rank].signature; }
  const std::byte* data(int rank) const {
    const Slot& slot = slots_[rank];
    if (slot.flag.load(std::memory_order_relaxed) % 2 == 0) {
      return slot.data.data();
    }
    Count offset = 0;
    std::memcpy(&offset, slot.data.data(), sizeof offset);
    return banks_ + offset;
  }

 private:
  RoundNumber number_;
  const Slot* slots_;
  const std::byte* banks_;
};

class Lane : public Members {
 public:
  /// Where a post will go, once every rank has finished the round `after`.
  struct Place {
    RoundNumber after;
    Range in_bank;  ///< Empty if the data fits the slot.
  };

  /// The bytes of common memory that a lane takes.
  static Count footprint(int ranks, Count piece);
  /// `memory` is zeroed, or was that of a lane whose rounds all came before `first`.
  Lane(const Members& members, std::byte* memory, Count piece, RoundNumber first);

  /// The most that a rank posts in one round.
  const Count piece_size;

  /// Numbers the rounds of the next call. It gets far more than it asks for, so that ranks which
  /// wrongly differ on its length are still in step afterwards.
  RoundNumber begin_call(Count rounds) {
    const RoundNumber first = next_;
    next_ += rounds <= Count{call_step} ? call_step : (rounds / call_step + 1) * call_step;
    return first;
  }
  /// The first round of the next call.
  RoundNumber next() const { return next_; }

  /// Posts are made in the order of their rounds. None takes the place of the last one in the bank,
  /// or of the round before it in the same call.
  Place place_for(RoundNumber number, Count share) const {
    const RoundNumber slot_used = slot_uses_[number & slot_mask_];
    return share <= Count{sizeof(Slot::data)} ? Place{slot_used, {}}
                                              : place_in_bank(slot_used, share);
  }
  /// Whether the place is already known to be free.
  bool settled(const Place& place) const { return place.after <= settled_; }
  /// A rank that has yet to finish with the place, or -1. `first` is that of the post's call.
  int laggard(const Place& place, RoundNumber first);
  /// Whether that rank no longer is one.
  bool caught_up(int other, const Place& place, RoundNumber first) const {
    return finished_by(other, place.after, first) >= place.after;
  }

  /// Has `fill(memory)` write this rank's share, and shows it to the others. It is kept until all
  /// have finished the round `until`.
  template <class Fill>
  void post(RoundNumber number, RoundNumber until, const Place& place, Signature signature,
            Fill fill) {
    Slot& slot = slots_of(number)[rank];
    const bool banked = place.in_bank.end != 0;
    const Count offset = rank * bank_size() + place.in_bank.begin;
    fill(banked ? banks_ + offset : slot.data.data());
    if (banked) {
      std::memcpy(slot.data.data(), &offset, sizeof offset);
      bank_uses_[++banked_posts_ % bank_uses_.size()] = {until, place.in_bank};
    }
    slot.signature = signature;
    slot.flag.store(2 * number + (banked ? 1 : 0), std::memory_order_release);
    slot_uses_[number & slot_mask_] = until;
  }

  /// Every run of bytes that a post copies goes through here.
  void write(std::byte* to, const void* from, Count size) const {
    if (size < Count{StoreChooser::shortest}) {
      copy_bytes(to, from, size);
    } else {
      write_long(to, from, size);
    }
  }
  /// How many of this process's went by streaming stores.
  static inline constinit std::uint64_t streamed_copies = 0;

  Round round(RoundNumber number) const { return {number, slots_of(number), banks_}; }
  /// Where data flows one way, a writer runs ahead of its readers. Each side would then wait in
  /// every call for a cache line that the other has, so they fetch those of a call soon to come.
  RoundNumber soon_after(RoundNumber first) const {
    return first + (slot_mask_ + 1) / 8 * call_step;
  }
  void fetch_to_read(RoundNumber number, int other) const {
    __builtin_prefetch(slots_of(number) + other);
  }
  void fetch_to_write(RoundNumber number) const;

  /// For a caller that can tell from the others' posts that all have finished this round.
  void settle(RoundNumber number) { settled_ = std::max(settled_, number); }
  void finish_round(RoundNumber number) const {
    finished_[rank].exactly.store(number, std::memory_order_release);
    wake_others();
  }
  /// `end` is the first round of the call after it.
  void finish_call(RoundNumber end) {
    if (end - roughly_ > rough_step_) {
      roughly_ = end - 1;
      finished_[rank].roughly.store(roughly_, std::memory_order_release);
    }
    finish_round(end - 1);
  }
  void wake_others() const {
    for (weft_doorbell* doorbell : doorbells) {
      weft_ring(host->progress, doorbell);
    }
  }

 private:
  /// One short of a power of two, so that calls go backwards through the slots while the rounds of
  /// each go forwards.
  static constexpr RoundNumber call_step = 0xffff;
  static constexpr Count pieces_in_bank = 4;
  static constexpr std::size_t most_slots = 64;

  /// How many calls a rank may run ahead.
  static Count slots_for(int ranks) {
    return ranks <= 8 ? most_slots : ranks <= 32 ? most_slots / 2 : most_slots / 4;
  }
  Slot* slots_of(RoundNumber number) const { return slots_ + (number & slot_mask_) * ranks; }
  Count bank_size() const { return pieces_in_bank * piece_size; }
  [[gnu::noinline]] Place place_in_bank(RoundNumber slot_used, Count share) const;
  [[gnu::noinline]] void write_long(std::byte* to, const void* from, Count size) const;
  RoundNumber finished_by(int other, RoundNumber needed, RoundNumber first) const;

  RoundNumber next_;
  /// Every rank is known to have finished this round.
  RoundNumber settled_;
  RoundNumber roughly_;
  RoundNumber slot_mask_;
  RoundNumber rough_step_;
  Finished* finished_;
  Slot* slots_;
  std::byte* banks_;
  /// The round until which this rank's last post to each slot is kept.
  std::array<RoundNumber, most_slots> slot_uses_{};
  /// Its latest posts to its bank. All before them are settled.
  std::array<Place, 8> bank_uses_{};
  std::size_t banked_posts_ = 0;
  /// It only learns which way is quicker.
  mutable StoreChooser stores_;
};

}  // namespace weft::shm
