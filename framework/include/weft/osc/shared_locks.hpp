// The locks of a window whose ranks share a node, kept in shared memory.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>
#include <vector>
#include <weft/agreement.hpp>
#include <weft/coll/locality.hpp>
#include <weft/osc/local.hpp>

namespace weft {

inline bool on_this_node(const weft_communicator* communicator, int rank) {
  return node_of(communicator, rank) ==
         node_of(communicator, host->communicators->rank(communicator));
}

class SharedLocks {
 public:
  /// Collective, on one node. If any rank cannot map the locks, none has them.
  explicit SharedLocks(weft_communicator* communicator)
      : communicator_(communicator), self_(host->communicators->rank(communicator)) {
    const auto ranks = static_cast<std::size_t>(host->communicators->ranks(communicator));
    words_per_set_ = (ranks + word_bits - 1) / word_bits;
    const std::size_t size = ranks * (sizeof(Slot) + words_per_set_ * sizeof(Word));
    weft_shared shared{};
    void* memory = nullptr;
    if (self_ == 0 && host->memory->allocate(size, alignof(Slot), &memory) == WEFT_OK) {
      allocation_.reset(memory);
      host->memory->locate(memory, size, &shared);
    }
    check(host->communicators->broadcast(communicator, {&shared, sizeof shared}, 0));
    if (shared.segment != 0) {
      mapping_ = try_map(shared, size);
    }
    if (first_to_object(communicator, mapping_ != nullptr) < 0) {
      slots_ = static_cast<Slot*>(mapping_.get());
      waiting_sets_ = reinterpret_cast<Word*>(slots_ + ranks);
    }
  }

  bool usable() const { return slots_ != nullptr; }

  /// A ticket counts the requests that came earlier. An exclusive one is served when all of those
  /// are over, and a shared one when the exclusive ones are.
  void lock(int rank, weft_osc_lock kind) {
    Slot& slot = slots_[rank];
    const std::uint64_t ticket = slot.requested.fetch_add(weight(kind));
    const std::uint64_t relevant = kind == WEFT_OSC_EXCLUSIVE ? ~std::uint64_t{0} : one_shared - 1;
    if (!served(slot, ticket, relevant)) [[unlikely]] {
      await_turn(rank, ticket, relevant);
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

  /// Keeps other updates of one rank's memory out. Its holder must wait for nothing.
  class Updating {
   public:
    Updating(SharedLocks& locks, int rank) : busy_(locks.slots_[rank].updating) {
      if (busy_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
        contend();
      }
    }
    Updating(const Updating&) = delete;
    Updating& operator=(const Updating&) = delete;
    ~Updating() { busy_.store(false, std::memory_order_release); }

   private:
    /// A holder that takes long has a large update, or has lost its CPU and may need ours.
    [[gnu::noinline]] void contend() {
      constexpr int patience = 1024;
      for (int turn = 1;
           busy_.load(std::memory_order_relaxed) || busy_.exchange(true, std::memory_order_acquire);
           ++turn) {
        if (turn == patience) {
          turn = 0;
          host->progress->poll();
          sched_yield();
        }
      }
    }

    std::atomic<bool>& busy_;
  };

 private:
  using Word = std::atomic<std::uint64_t>;
  static constexpr std::size_t word_bits = 64;
  static constexpr std::size_t line_pair = 128;
  /// Counts of exclusive requests are in the low half of a word, and of shared ones in the high.
  static constexpr std::uint64_t one_shared = std::uint64_t{1} << 32U;

  struct Slot {
    alignas(line_pair) Word requested;
    Word released;
    Word waiting;
    alignas(line_pair) std::atomic<bool> updating;
  };
  struct Free {
    void operator()(void* memory) const { host->memory->free(memory); }
  };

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

  [[gnu::noinline]] void await_turn(int rank, std::uint64_t ticket, std::uint64_t relevant) {
    Slot& slot = slots_[rank];
    Word& word = waiting_set(rank)[self_ / word_bits];
    const std::uint64_t bit = std::uint64_t{1} << (self_ % word_bits);
    word.fetch_or(bit);
    ++slot.waiting;
    wait_for("another rank to release its lock on the window",
             [&] { return served(slot, ticket, relevant); });
    --slot.waiting;
    word.fetch_and(~bit);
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
  std::size_t words_per_set_ = 0;
  weft_communicator* communicator_;
  int self_;
  std::unique_ptr<void, Free> allocation_;
  Mapping mapping_;
};

}  // namespace weft
