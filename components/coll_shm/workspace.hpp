// How ranks pass data through their common memory. All count the same rounds; in each, some of them
// post a piece of data and others read it. Only its owner ever writes a word, so there are no locks
// and no atomic read-modify-writes.
#pragma once

#include <weft/coll.h>
#include <weft/spin.h>

#include <array>
#include <atomic>
#include <bit>
#include <vector>
#include <weft/plugin.hpp>

#include "common_memory.hpp"

namespace weft::shm {

/// What a rank believes the call to be. Readers compare it with their own.
struct Signature {
  static constexpr int most_ranks = 1 << 12;
  static constexpr Count most_bytes = (Count{1} << 44) - 1;

  std::uint64_t bytes : 44;
  std::uint64_t root : 12;
  std::uint64_t kind : 4;
  std::uint64_t operation : 4;

  friend bool operator==(Signature left, Signature right) {
    return std::bit_cast<std::uint64_t>(left) == std::bit_cast<std::uint64_t>(right);
  }
};

/// Throws the error of a rank whose call does not match that of `rank`.
[[noreturn, gnu::cold]] void fail_mismatch(Signature mine, Signature theirs, int rank);

/// One rank's post in one round. The flag shares a cache line with the start of the data.
struct alignas(256) Slot {
  std::atomic<std::uint64_t> round;
  Signature signature;
  std::array<std::byte, 240> data;
};

/// The last round of which a rank will read no more. Others look only when they run out of room.
struct alignas(128) Finished {
  std::atomic<std::uint64_t> round;
};

class Workspace {
 public:
  /// Collective. Null on every rank if the memory cannot be shared.
  static std::unique_ptr<Workspace> open(weft_communicator* communicator);
  Workspace(weft_communicator* communicator, std::unique_ptr<CommonMemory> common,
            std::vector<weft_doorbell*> doorbells);

  const int rank;
  const int ranks;
  const bool crowded;

 private:
  friend class Round;

  /// Slots are used again after this many rounds, and so are the banks that take longer pieces.
  static constexpr std::uint64_t slot_rounds = 16;
  static constexpr std::uint64_t bank_rounds = 4;

  /// Spins for about as long as a running peer needs to answer. Returns whether that was enough.
  template <class Condition>
  bool spin_until(Condition over) const {
    for (int spin = spins_; spin > 0; --spin) {
      if (over()) {
        return true;
      }
      weft_relax();
    }
    return false;
  }

  /// Spins, and then leaves it to the core. Throws if the rank that it depends on fails.
  template <class Condition>
  void wait(int other, const char* what, Condition over) const {
    if (!spin_until(over)) {
      wait_for_rank(communicator_, other, what, over);
    }
  }

  void wait_until_finished(std::uint64_t round);

  std::unique_ptr<CommonMemory> common_;
  Slot* slots_;
  Finished* finished_;
  std::byte* banks_;
  Count bank_size_;
  int spins_;
  std::vector<weft_doorbell*> doorbells_;  ///< Of the other ranks.
  std::uint64_t round_ = bank_rounds + slot_rounds;
  /// Every rank is known to have finished this round.
  std::uint64_t settled_ = round_;
  const weft_communicator* communicator_;
};

/// This rank's part in the workspace's next round.
class Round {
 public:
  /// Each rank that posts has `share` bytes, at most `tuning.piece_size`.
  Round(Workspace& workspace, Signature signature, Count share)
      : workspace_(workspace),
        number_(++workspace.round_),
        slots_(workspace.slots_ + number_ % Workspace::slot_rounds * workspace.ranks),
        signature_(signature) {
    set_share(share);
  }
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;

  /// Sleepers are woken only here. That is enough, since the last rank to post has nobody to wait
  /// for, and it spares them a wake-up for each rank that arrives.
  ~Round() {
    workspace_.finished_[workspace_.rank].round.store(number_, std::memory_order_release);
    for (weft_doorbell* doorbell : workspace_.doorbells_) {
      weft_ring(host->progress, doorbell);
    }
  }

  /// For a reader that learns the share from the signature.
  void set_share(Count share) {
    banked_ = share > static_cast<Count>(sizeof(Slot::data));
    stride_ = banked_ ? (share + line_pair - 1) & -line_pair : Count{sizeof(Slot)};
    first_ = banked_ ? workspace_.banks_ + number_ % Workspace::bank_rounds * workspace_.bank_size_
                     : slots_->data.data();
  }

  /// Has `fill(memory)` write this rank's share, and shows it to the others.
  template <class Fill>
  void post(Fill fill) {
    const std::uint64_t last_use =
        number_ - (banked_ ? Workspace::bank_rounds : Workspace::slot_rounds);
    if (workspace_.settled_ < last_use) {
      workspace_.wait_until_finished(last_use);
    }
    fill(first_ + workspace_.rank * stride_);
    Slot& slot = slots_[workspace_.rank];
    slot.signature = signature_;
    slot.round.store(number_, std::memory_order_release);
  }
  void post() {
    post([](std::byte*) {});
  }

  /// Waits for the post of one rank.
  Signature await(int rank) const {
    workspace_.wait(rank, "the root of a collective operation",
                    [this, rank] { return posted(rank); });
    return slots_[rank].signature;
  }

  /// Waits for the posts of all ranks, and fails unless they are of the same call.
  [[gnu::always_inline]] void await_all() const {
    int arrived = 0;
    const auto all_posted = [this, &arrived] {
      while (arrived < workspace_.ranks && (arrived == workspace_.rank || posted(arrived))) {
        ++arrived;
      }
      return arrived == workspace_.ranks;
    };
    if (!workspace_.spin_until(all_posted)) {
      while (!all_posted()) {
        wait_for_rank(workspace_.communicator_, arrived,
                      "the other ranks in a collective operation",
                      [this, arrived] { return posted(arrived); });
      }
    }
    for (int rank = 0; rank < workspace_.ranks; ++rank) {
      if (rank != workspace_.rank && !(slots_[rank].signature == signature_)) [[unlikely]] {
        fail_mismatch(signature_, slots_[rank].signature, rank);
      }
    }
    workspace_.settled_ = number_ - 1;
  }

  /// What a rank has posted.
  const std::byte* data(int rank) const { return first_ + rank * stride_; }

 private:
  /// Processors fetch cache lines in pairs.
  static constexpr Count line_pair = 128;

  bool posted(int rank) const {
    return slots_[rank].round.load(std::memory_order_acquire) == number_;
  }

  Workspace& workspace_;
  std::uint64_t number_;
  Slot* slots_;
  Signature signature_;
  bool banked_ = false;
  Count stride_ = 0;
  std::byte* first_ = nullptr;
};

}  // namespace weft::shm
