// The locks of a window whose ranks share a node, kept in shared memory.
#pragma once

#include <sched.h>

#include <atomic>
#include <bit>
#include <span>
#include <weft/coll/locality.hpp>
#include <weft/osc/local.hpp>
#include <weft/osc/setbacks.hpp>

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
///
/// Counts of requests cannot be put right when a rank dies between two instructions. So in a
/// fault-tolerant job each rank writes its claim to a lock in a word of its own, and the claims and
/// flags of the dead count for nothing.
class SharedLocks {
 public:
  /// The ranks are on one node. Rank 0 allocates the locks, and must tell the others their `place`.
  explicit SharedLocks(weft_communicator* communicator)
      : communicator_(communicator),
        self_(host->communicators->rank(communicator)),
        ranks_(host->communicators->ranks(communicator)),
        words_per_set_((ranks_ + word_bits - 1) / word_bits),
        claims_per_lock_(host->peers->job()->fault_tolerant != 0 ? in_whole_lines(ranks_) : 0) {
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
      claims_ = reinterpret_cast<Word*>(slots_ + ranks_);
      waiting_sets_ = claims_ + ranks_ * claims_per_lock_;
    }
    return mapping_ != nullptr;
  }

  /// An exclusive request is served when all earlier ones are over, and a shared one when the
  /// exclusive ones are.
  void lock(int rank, weft_osc_lock kind) {
    if (claims_per_lock_ == 0) [[likely]] {
      lock_by_counts(rank, kind);
    } else {
      lock_by_claim(rank, kind);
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
    if (claims_per_lock_ == 0) [[likely]] {
      slot.released.fetch_add(weight(kind));
    } else {
      claims_to(rank)[self_].store(no_claim);
    }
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
      if (!take_from(0, locks)) [[unlikely]] {
        contend(locks);
      }
    }
    Updating(const Updating&) = delete;
    Updating& operator=(const Updating&) = delete;
    ~Updating() { busy_.store(0, std::memory_order_release); }

   private:
    bool take_from(std::uint32_t holder, const SharedLocks& locks) {
      return busy_.compare_exchange_strong(holder, locks.self_ + 1, std::memory_order_acquire);
    }

    /// A holder that takes long has a large update, has lost its CPU and may need ours, or is dead.
    [[gnu::noinline]] void contend(const SharedLocks& locks) {
      constexpr int patience = 1024;
      for (int turn = 1; busy_.load(std::memory_order_relaxed) != 0 || !take_from(0, locks);
           ++turn) {
        if (turn == patience) {
          turn = 0;
          host->progress->poll();
          const std::uint32_t holder = busy_.load(std::memory_order_relaxed);
          if (holder != 0 && locks.is_dead(static_cast<int>(holder) - 1) &&
              take_from(holder, locks)) {
            return;
          }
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
  /// Any other claim is twice its place in line, from 1, plus 1 if it is exclusive.
  static constexpr std::uint64_t no_claim = 0;
  static constexpr std::uint64_t drawing_a_place = 1;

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
    return sizeof(Common) +
           ranks_ * (sizeof(Slot) + (claims_per_lock_ + words_per_set_) * sizeof(Word));
  }
  static std::size_t in_whole_lines(std::size_t words) {
    constexpr std::size_t step = line_pair / sizeof(Word);
    return (words + step - 1) / step * step;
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

  /// By the rank that makes them.
  std::span<Word> claims_to(int rank) const {
    return {claims_ + rank * claims_per_lock_, static_cast<std::size_t>(ranks_)};
  }
  bool is_dead(int rank) const {
    return claims_per_lock_ != 0 && failure_of(communicator_, rank) != nullptr;
  }

  /// A ticket counts the requests that came earlier.
  void lock_by_counts(int rank, weft_osc_lock kind) {
    Slot& slot = slots_[rank];
    const std::uint64_t ticket = slot.requested.fetch_add(weight(kind));
    const std::uint64_t relevant = kind == WEFT_OSC_EXCLUSIVE ? ~std::uint64_t{0} : one_shared - 1;
    if (!served(slot, ticket, relevant)) [[unlikely]] {
      await(rank, [&slot, ticket, relevant] { return served(slot, ticket, relevant); });
    }
  }

  /// Whoever has an earlier place had begun to draw it before we look, and whoever is seen with no
  /// claim can only draw a later one.
  [[gnu::noinline]] void lock_by_claim(int rank, weft_osc_lock kind) {
    Slot& slot = slots_[rank];
    const std::span<Word> claims = claims_to(rank);
    claims[self_].store(drawing_a_place, std::memory_order_relaxed);
    const std::uint64_t own = 2 * ++slot.requested + (kind == WEFT_OSC_EXCLUSIVE ? 1 : 0);
    claims[self_].store(own);
    if (slot.waiting.load() != 0) {
      wake_waiters(rank);
    }
    int other = 0;
    const auto is_first = [&] {
      for (; other < ranks_; ++other) {
        const std::uint64_t claim = claims[other].load();
        const bool one_is_exclusive = ((claim | own) & 1U) != 0;
        if (claim != no_claim && claim < own && one_is_exclusive && !is_dead(other)) {
          return false;
        }
      }
      return true;
    };
    if (!is_first()) {
      await(rank, is_first);
    }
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
    for (int rank = 0; rank < ranks_; ++rank) {
      const auto is_down = [&] { return !slots_[rank].holds_all.load() || is_dead(rank); };
      if (!is_down()) {
        await(locked, is_down);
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
        wake(first + std::countr_zero(bits));
      }
      first += word_bits;
    }
  }

  /// The doorbell of a rank that has just died may be out of reach.
  void wake(int rank) const {
    if (is_dead(rank)) {
      return;
    }
    Setbacks().attempt([&] {
      weft_doorbell* doorbell = nullptr;
      check(host->peers->doorbell(host->communicators->peer(communicator_, rank), &doorbell));
      weft_ring(host->progress, doorbell);
    });
  }

  Slot* slots_ = nullptr;
  Word* claims_ = nullptr;
  Word* waiting_sets_ = nullptr;
  Common* common_ = nullptr;
  weft_communicator* communicator_;
  int self_;
  int ranks_;
  std::size_t words_per_set_;
  /// 0 unless the job is fault tolerant.
  std::size_t claims_per_lock_;
  bool took_shortcut_ = false;
  weft_shared place_{};
  std::unique_ptr<void, Free> allocation_;
  Mapping mapping_;
};

}  // namespace weft
