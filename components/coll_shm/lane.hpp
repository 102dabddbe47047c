// How ranks pass data through their common memory. A lane carries one sequence of calls, and a call
// has numbered rounds. In each, some ranks post a piece of data and others read it. Only one rank
// at a time may write a word, so there are no locks and no atomic read-modify-writes. Nothing here
// waits for another rank.
#pragma once

#include <weft/services/progress.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <vector>
#include <weft/copy.hpp>
#include <weft/copy/engine.hpp>
#include <weft/plugin.hpp>

#include "signature.hpp"
#include "tree.hpp"

namespace weft::shm {

using RoundNumber = std::uint64_t;

/// The ranks of a communicator, as one of them sees them.
struct Members {
  weft_communicator* communicator;
  int rank;
  int ranks;
  /// Whether any of them has to share its CPU.
  bool crowded;
  /// Of the other ranks, in their order.
  std::span<weft_doorbell* const> doorbells;
  /// Null among few ranks, or if they share CPUs.
  const Tree* tree;
};

/// One rank's post in one round. The flag shares a cache line with the start of the data.
struct alignas(256) Slot {
  /// The data is in the banks, and `data` says where.
  static constexpr std::uint64_t apart = 1;
  /// There is no data, because the ranks' calls differ.
  static constexpr std::uint64_t spoiled = 2;
  static constexpr std::uint64_t round = 4;

  /// The round's number times `round`, plus those two.
  std::atomic<std::uint64_t> flag;
  Signature signature;
  std::array<std::byte, 240> data;
};

/// The last round of which a rank will read no more. Others look only when they run out of room.
struct Finished {
  alignas(128) std::atomic<RoundNumber> exactly;
  /// Changes only every few calls, so that a rank which runs ahead can watch it and slow nobody.
  alignas(128) std::atomic<RoundNumber> roughly;
  /// On a lane with a tree, the ranks that may be asleep until this one finishes a round.
  std::atomic<int> watchers;
};

/// Whom a rank wakes at the end of a call.
enum class Wake : std::uint8_t {
  all,
  /// Nobody, unless it has watchers. It has itself woken the readers of its posts.
  watchers
};

/// What becomes of a post.
enum class Flow : std::uint8_t {
  /// It is read in its own round, and its place is then its writer's again.
  plain,
  /// It is read in the next round as well.
  lasting,
  /// Data flows both ways. Between two ranks the reader may then keep the place for a post of its
  /// own: it has just fetched those cache lines, and need not wait for anyone to finish with them.
  traded
};

/// The posts of one round.
class Round {
 public:
  Round(RoundNumber number, const Slot* slots, const std::byte* banks)
      : number_(number), slots_(slots), banks_(banks) {}

  bool posted(int rank) const {
    return slots_[rank].flag.load(std::memory_order_acquire) / Slot::round == number_;
  }
  bool spoiled(int rank) const {
    return (slots_[rank].flag.load(std::memory_order_relaxed) & Slot::spoiled) != 0;
  }
  void fetch(int rank) const { __builtin_prefetch(slots_ + rank); }
  Signature signature(int rank) const { return slots_[rank].signature; }
  const std::byte* data(int rank) const {
    const Slot& slot = slots_[rank];
    if ((slot.flag.load(std::memory_order_relaxed) & Slot::apart) == 0) {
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
    Range in_bank;  ///< Empty if the data fits the slot, or goes into a traded cell.
    bool traded = false;
  };

  /// The bytes of common memory that a lane takes.
  static Count footprint(int ranks, Count piece);
  /// `memory` is zeroed, or was that of a lane whose rounds all came before `first`.
  Lane(const Members& members, std::byte* memory, Count piece, RoundNumber first);

  /// What a lane that `start_trading` takes beyond that.
  static Count footprint_of_trade(int ranks, Count piece) { return ranks == 2 ? cells * piece : 0; }
  void start_trading();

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
  Place place_for(RoundNumber number, Count share, Flow flow = Flow::plain) const {
    const RoundNumber slot_used = slot_uses_[number & slot_mask_];
    if (share <= Count{sizeof(Slot::data)}) {
      return {slot_used, {}};
    }
    return flow == Flow::traded && held_ > 0 ? Place{slot_used, {}, true}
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

  /// Has `fill(memory)` write this rank's share, and shows it to the others.
  template <class Fill>
  void post(RoundNumber number, const Place& place, Flow flow, Signature signature, Fill fill,
            std::uint64_t marks = 0) {
    const RoundNumber until = flow == Flow::lasting ? number + 1 : number;
    Slot& slot = slots_of(number)[rank];
    const bool apart = place.in_bank.end != 0 || place.traded;
    const Count offset =
        place.traded ? held_cells_[--held_] : rank * bank_size() + place.in_bank.begin;
    fill(apart ? banks_ + offset : slot.data.data());
    if (apart) {
      std::memcpy(slot.data.data(), &offset, sizeof offset);
    }
    if (place.in_bank.end != 0) {
      bank_uses_[++banked_posts_ % bank_uses_.size()] = {until, place.in_bank};
    }
    slot.signature = signature;
    slot.flag.store(number * Slot::round + (apart ? Slot::apart : marks),
                    std::memory_order_release);
    slot_uses_[number & slot_mask_] = until;
  }
  /// Comes once a post has been read. A cell that is not taken over, as after a failure, is only
  /// lost to the trade.
  void take_over(const Round& posts, int other, Flow flow) {
    if (flow == Flow::traded && ranks == 2) {
      if (const Count offset = posts.data(other) - banks_; offset >= 2 * bank_size()) {
        held_cells_[held_++] = offset;
      }
    }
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
  void fetch_to_write(RoundNumber number) const;
  /// A reader that is close behind would take lines that the writer has yet to fill, and slow both.
  /// So it pauses for as long as the writer makes a quick stream of calls, until that has a lead.
  void keep_behind(RoundNumber first, int other) {
    if (has_passed(other, soon_after(first))) {
      __builtin_prefetch(slots_of(soon_after(first)) + other);
    } else if (--until_pause_ < 0 && !crowded) {
      pause_for(first, other);
    }
  }

  /// For a caller that can tell from the others' posts that all have finished this round.
  void settle(RoundNumber number) { settled_ = std::max(settled_, number); }
  void finish_round(RoundNumber number, Wake whom = Wake::all) const {
    finished_[rank].exactly.store(number, std::memory_order_release);
    if (whom == Wake::all || is_watched()) {
      wake_others();
    }
  }
  /// `end` is the first round of the call after it.
  void finish_call(RoundNumber end, Wake whom = Wake::all) {
    if (end - roughly_ > rough_step_) {
      roughly_ = end - 1;
      finished_[rank].roughly.store(roughly_, std::memory_order_release);
    }
    finish_round(end - 1, whom);
  }
  void wake_others() const {
    for (weft_doorbell* doorbell : doorbells) {
      weft_ring(host->progress, doorbell);
    }
  }
  void wake(int other) const {
    if (other != rank) {
      weft_ring(host->progress, doorbells[other < rank ? other : other - 1]);
    }
  }
  void wake(std::span<const int> others) const {
    for (const int other : others) {
      wake(other);
    }
  }
  std::atomic<int>& watchers_of(int other) const { return finished_[other].watchers; }

  /// Private memory for one call.
  std::byte* spare(Count size) {
    spare_.resize(std::max<std::size_t>(spare_.size(), size));
    return spare_.data();
  }

 private:
  /// One short of a power of two, so that calls go backwards through the slots while the rounds of
  /// each go forwards.
  static constexpr RoundNumber call_step = 0xffff;
  static constexpr Count pieces_in_bank = 4;
  static constexpr Count shortest_rest = 64;
  static constexpr int cells = 4;
  static constexpr std::size_t most_slots = 64;

  /// How many calls a rank may run ahead.
  static Count slots_for(int ranks) {
    return ranks <= 8 ? most_slots : ranks <= 32 ? most_slots / 2 : most_slots / 4;
  }
  Slot* slots_of(RoundNumber number) const { return slots_ + (number & slot_mask_) * ranks; }
  Count bank_size() const { return pieces_in_bank * piece_size; }
  [[gnu::noinline]] Place place_in_bank(RoundNumber slot_used, Count share) const;
  [[gnu::noinline]] void write_long(std::byte* to, const void* from, Count size) const;
  /// A watcher counts itself, and then looks. So it sees the store before this, or is seen.
  bool is_watched() const {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return watchers_of(rank).load(std::memory_order_relaxed) != 0;
  }
  bool has_passed(int other, RoundNumber number) const {
    return finished_[other].roughly.load(std::memory_order_relaxed) >= number;
  }
  [[gnu::noinline]] void pause_for(RoundNumber first, int other);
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
  /// The offsets of the traded cells that are this rank's just now. They follow the banks.
  std::array<Count, cells> held_cells_{};
  int held_ = 0;
  /// In calls. The rest doubles with each pause that gives the writer no lead.
  Count rest_ = shortest_rest;
  Count until_pause_ = shortest_rest;
  /// It only learns which way is quicker.
  mutable StoreChooser stores_;
  std::vector<std::byte> spare_;
};

}  // namespace weft::shm
