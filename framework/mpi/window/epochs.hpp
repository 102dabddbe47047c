// The standard's rules on epochs: which synchronisation calls may follow which, and whom an
// operation may address. A call that breaks them throws MPI_ERR_RMA_SYNC and changes nothing.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>
#include <weft/osc/by_rank.hpp>

namespace weft {

/// The epochs that this process has open on one window. Ranks are valid ranks of that window.
class Epochs {
 public:
  /// How a rank is open to operations. From `started` on, it is.
  enum class Hold : std::uint8_t { none, acquiring, started, unchecked, shared, exclusive };

  Epochs() = default;
  explicit Epochs(ByRank<Hold> holds) : holds_(std::move(holds)) {}

  const ByRank<Hold>& holds() const { return holds_; }

  /// Whether `admit` would have nothing to do. Only if the holds are in a table.
  bool admits(int rank) const {
    return access_ >= Access::fence || holds_.in_table(rank) >= Hold::started;
  }
  /// Before every operation.
  void admit(int rank) {
    if (access_ < Access::fence && holds_[rank] < Hold::started) [[unlikely]] {
      admit_after_fence(rank);
    }
  }
  /// Before a flush of one rank or an operation with a request, and before a flush of all.
  void require_lock(int rank) {
    if (access_ != Access::lock_all && holds_[rank] < Hold::unchecked) [[unlikely]] {
      refuse_unlocked(rank);
    }
  }
  void require_any_lock() const {
    if (access_ != Access::lock_all && access_ != Access::locks) [[unlikely]] {
      refuse_lockless();
    }
  }
  /// Before the window is freed.
  void require_closed() const;

  /// A death has kept an epoch from opening. The calls that belonged to it are no mistakes, so from
  /// now on one that lacks its epoch fails for that reason.
  void note_failed_opening(std::string reason) { failed_opening_ = std::move(reason); }

  /// `opens` is false under MPI_MODE_NOSUCCEED.
  void fence(bool opens);

  /// A lock is marked before it is waited for, so that no other thread asks for it meanwhile.
  void begin_lock(int rank) {
    Hold& hold = holds_[rank];
    if ((access_ != Access::none && access_ != Access::locks) || hold != Hold::none) [[unlikely]] {
      prepare_lock(rank);
    }
    access_ = Access::locks;
    hold = Hold::acquiring;
    ++locks_;
  }
  void locked(int rank, Hold hold) { holds_[rank] = hold; }
  /// How `rank` is locked, for `end_lock` to follow. Until then it counts as being acquired.
  Hold begin_unlock(int rank) {
    Hold& hold = holds_[rank];
    if (hold < Hold::unchecked) [[unlikely]] {
      refuse_unlocked(rank);
    }
    return std::exchange(hold, Hold::acquiring);
  }
  void end_lock(int rank) {
    holds_[rank] = Hold::none;
    if (--locks_ == 0) {
      access_ = Access::none;
    }
  }

  void begin_lock_all();
  void require_lock_all() const;
  void end_lock_all() {
    access_ = Access::none;
    locks_of_all = LocksOfAll::in_turn;
  }
  /// How MPI_Win_lock_all has its locks: from the osc's entry for that, or else those of the ranks
  /// below `locked_in_turn`.
  enum class LocksOfAll : std::uint8_t { in_turn, by_osc };
  LocksOfAll locks_of_all = LocksOfAll::in_turn;
  int locked_in_turn = 0;

  /// `complete` returns the targets that were started.
  void start(std::vector<int> targets);
  void require_started() const;
  std::vector<int> complete();

  void post();
  void require_posted() const;
  void end_post() { posted_ = false; }

 private:
  /// A fence opens an epoch only if an operation follows it. From `fence` on, all ranks are open.
  enum class Access : std::uint8_t { none, after_fence, started, locks, fence, lock_all };

  void admit_after_fence(int rank);
  void prepare_lock(int rank) const;
  void require_no_access() const;
  void require_not_posted() const;
  /// Comes before a refusal for want of an epoch.
  void blame_failed_opening() const;
  [[noreturn, gnu::noinline]] void refuse_lockless() const;
  [[noreturn, gnu::noinline]] void refuse_unlocked(int rank) const;
  [[noreturn]] static void refuse(const char* reason);

  Access access_ = Access::none;
  bool posted_ = false;
  int locks_ = 0;
  ByRank<Hold> holds_;
  std::vector<int> started_;
  std::string failed_opening_;
};

}  // namespace weft
