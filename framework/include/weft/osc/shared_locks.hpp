// The locks of a window whose ranks share a node, kept in shared memory.
#pragma once

#include <sched.h>

#include <atomic>
#include <bit>
#include <span>
#include <weft/coll/locality.hpp>
#include <weft/osc/local.hpp>

namespace weft {

inline bool on_this_node(const weft_communicator* communicator, int rank) {
  return node_of(communicator, rank) ==
         node_of(communicator, host->communicators->rank(communicator));
}

/// For a component's counter: locks of all ranks that had to take each lock in turn.
[[gnu::visibility("hidden")]] inline constinit std::uint64_t missed_shortcuts = 0;
inline constexpr weft_counter missed_shortcuts_counter{
    "locks_in_turn", WEFT_COUNTER_EVENTS,
    "Calls of MPI_Win_lock_all on one node that took each rank's lock, after an exclusive one",
    &missed_shortcuts};

/// Each rank has a fair lock. To hold all of them shared, a rank only raises a flag of its own,
/// while that shortcut is open. An exclusive holder closes the shortcut and waits for the flags to
/// fall; whoever then has to take every lock in turn opens it again.
class SharedLocks {
 public:
  /// The ranks are on one node. Rank 0 allocates the locks, and must tell the others their `place`.
  explicit SharedLocks(weft_communicator* communicator)
      : communicator_(communicator),
        self_(host->communicators->rank(communicator)),
        ranks_(host->communicators->ranks(communicator)),
        words_per_set_((ranks_ + word_bits - 1) / word_bits) {
    void* memory = nullptr;
    if (self_ == 0 && host->memory->allocate(size(), alignof(Slot), &memory) == WEFT_OK) {
      allocation_.reset(memory);
      host->memory->locate(memory, size(), &place_);
    }
  }

  const weft_shared& place() const { return place_; }
  /// Takes rank 0's `place`. The locks serve only if this answers true on every rank.
  bool map(const weft_shared& place) {
    mapping_ = place.segment != 0 ? try_map(place, size()) : nullptr;
    if (mapping_) {
      common_ = static_cast<Common*>(mapping_.get());
      slots_ = reinterpret_cast<Slot*>(common_ + 1);
      waiting_sets_ = reinterpret_cast<Word*>(slots_ + ranks_);
    }
    return mapping_ != nullptr;
  }

  /// A ticket counts the requests that came earlier. An exclusive one is served when all of those
  /// are over, and a shared one when the exclusive ones are.
  void lock(int rank, weft_osc_lock kind) {
    Slot& slot = slots_[rank];
    const std::uint64_t ticket = slot.requested.fetch_add(weight(kind));
    const std::uint64_t relevant = kind == WEFT_OSC_EXCLUSIVE ? ~std::uint64_t{0} : one_shared - 1;
    if (!served(slot, ticket, relevant)) [[unlikely]] {
      await(rank, [&slot, ticket, relevant] { return served(slot, ticket, relevant); });
    }
    if (kind == WEFT_OSC_EXCLUSIVE && common_->shortcut.load() != Shortcut::closed) [[unlikely]] {
      close_shortcut(rank);
    }
  }

  void lock_all() {
    slots_[self_].holds_all.store(true);
    took_shortcut_ = common_->shortcut.load() == Shortcut::open;
    if (!took_shortcut_) [[unlikely]] {
      ++missed_shortcuts;
      lower_flag();
      for (int rank = 0; rank < ranks_; ++rank) {
        lock(rank, WEFT_OSC_SHARED);
      }
      common_->shortcut.store(Shortcut::open);
    }
  }

  /// It is a full fence too.
  void unlock_all() {
    if (took_shortcut_) [[likely]] {
      lower_flag();
      return;
    }
    for (int rank = 0; rank < ranks_; ++rank) {
      unlock(rank, WEFT_OSC_SHARED);
    }
  }

  /// It is a full fence too.
  void unlock(int rank, weft_osc_lock kind) {
    Slot& slot = slots_[rank];
    slot.released.fetch_add(weight(kind));
    if (slot.waiting.load() != 0) [[unlikely]] {
      wake_waiters(rank);
    }
  }

  /// As `weft_osc_view.updating`.
  std::uint32_t* updating(int rank) const { return &slots_[rank].updating; }

  /// Keeps other updates of one rank's memory out. Its holder must wait for nothing.
  class Updating {
   public:
    Updating(SharedLocks& locks, int rank) : busy_(locks.slots_[rank].updating) {
      if (busy_.exchange(1, std::memory_order_acquire) != 0) [[unlikely]] {
        contend();
      }
    }
    Updating(const Updating&) = delete;
    Updating& operator=(const Updating&) = delete;
    ~Updating() { busy_.store(0, std::memory_order_release); }

   private:
    /// A holder that takes long has a large update, or has lost its CPU and may need ours.
    [[gnu::noinline]] void contend() {
      constexpr int patience = 1024;
      for (int turn = 1; busy_.load(std::memory_order_relaxed) != 0 ||
                         busy_.exchange(1, std::memory_order_acquire) != 0;
           ++turn) {
        if (turn == patience) {
          turn = 0;
          host->progress->poll();
          sched_yield();
        }
      }
    }

    std::atomic_ref<std::uint32_t> busy_;
  };

 private:
  using Word = std::atomic<std::uint64_t>;
  static constexpr std::size_t word_bits = 64;
  static constexpr std::size_t line_pair = 128;
  /// Counts of exclusive requests are in the low half of a word, and of shared ones in the high.
  static constexpr std::uint64_t one_shared = std::uint64_t{1} << 32U;

  enum class Shortcut : std::uint8_t { open, closing, closed };
  struct Common {
    alignas(line_pair) std::atomic<Shortcut> shortcut;
  };
  struct Slot {
    alignas(line_pair) Word requested;
    Word released;
    Word waiting;
    alignas(line_pair) std::uint32_t updating;
    alignas(line_pair) std::atomic<bool> holds_all;
  };
  struct Free {
    void operator()(void* memory) const { host->memory->free(memory); }
  };

  std::size_t size() const {
    return sizeof(Common) + ranks_ * (sizeof(Slot) + words_per_set_ * sizeof(Word));
  }
  static std::uint64_t weight(weft_osc_lock kind) {
    return kind == WEFT_OSC_EXCLUSIVE ? 1 : one_shared;
  }
  static bool served(const Slot& slot, std::uint64_t ticket, std::uint64_t relevant) {
    return ((slot.released.load() ^ ticket) & relevant) == 0;
  }
  /// A bit for each rank that waits for the lock of `rank`.
  std::span<Word> waiting_set(int rank) const {
    return {waiting_sets_ + rank * words_per_set_, words_per_set_};
  }

  template <class Condition>
  [[gnu::noinline]] void await(int rank, Condition over) {
    Slot& slot = slots_[rank];
    Word& word = waiting_set(rank)[self_ / word_bits];
    const std::uint64_t bit = std::uint64_t{1} << (self_ % word_bits);
    word.fetch_or(bit);
    ++slot.waiting;
    wait_for("another rank to release its lock on the window", over);
    --slot.waiting;
    word.fetch_and(~bit);
  }

  /// Nobody can open it meanwhile, since we hold a lock. So a flag that has been seen down can rise
  /// only for the moment in which its owner finds the shortcut closed.
  [[gnu::noinline]] void close_shortcut(int locked) {
    common_->shortcut.store(Shortcut::closing);
    for (const Slot& slot : std::span(slots_, ranks_)) {
      if (slot.holds_all.load()) {
        await(locked, [&slot] { return !slot.holds_all.load(); });
      }
    }
    common_->shortcut.store(Shortcut::closed);
  }

  void lower_flag() {
    slots_[self_].holds_all.store(false);
    if (common_->shortcut.load() != Shortcut::open) [[unlikely]] {
      for (int rank = 0; rank < ranks_; ++rank) {
        wake_waiters(rank);
      }
    }
  }

  [[gnu::noinline]] void wake_waiters(int rank) const {
    int first = 0;
    for (const Word& word : waiting_set(rank)) {
      for (std::uint64_t bits = word.load(); bits != 0; bits &= bits - 1) {
        weft_peer* peer = host->communicators->peer(communicator_, first + std::countr_zero(bits));
        weft_doorbell* doorbell = nullptr;
        check(host->peers->doorbell(peer, &doorbell));
        weft_ring(host->progress, doorbell);
      }
      first += word_bits;
    }
  }

  Slot* slots_ = nullptr;
  Word* waiting_sets_ = nullptr;
  Common* common_ = nullptr;
  weft_communicator* communicator_;
  int self_;
  int ranks_;
  std::size_t words_per_set_;
  bool took_shortcut_ = false;
  weft_shared place_{};
  std::unique_ptr<void, Free> allocation_;
  Mapping mapping_;
};

}  // namespace weft
