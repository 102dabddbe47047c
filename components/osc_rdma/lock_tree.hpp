// MPI_Win_lock_all without a message to every rank. Its callers act as one process, which takes the
// shared lock of each rank in the order of the ranks. So it deadlocks with no program that keeps
// that order, and the ranks' own queues keep it fair.
//
// The ranks form a tree in which a subtree is a range that starts at its top. Two rights pass down
// it, and stay where they are until they are asked back:
//
// - A lease says that all the locks are held, so that MPI_Win_lock_all needs nothing more.
// - A permit says that this rank's lock is no longer held for all, so that a writer can have it.
//
// A rank has a right only while its parent has it, and rank 0 has exactly one of the two. Every
// word is one that some call waits for, so none is in flight when the window is freed.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lock_queue.hpp"

namespace weft::osc_rdma {

enum class LockWord : std::uint8_t {
  // To a parent.
  want_lease,
  lease_back,
  want_permit,
  permit_back,
  busy,  ///< Answers a sweep that has met a writer.
  // To a child.
  lease,
  recall,  ///< Give the lease back once nobody uses it.
  permit,
  sweep,  ///< Give the permit back if no writer needs it. All subtrees do this at once.
  close   ///< Queue for each lock in turn, and then give the permit back.
};

/// This rank's part. No method waits. If one throws, other ranks are left waiting, unless it says
/// otherwise.
class LockTree {
 public:
  using Send = std::function<void(int rank, LockWord word)>;

  LockTree(int self, int ranks, LockQueue& own_lock, Send send);

  /// These come before `enter` and before an exclusive request of our own, and send what those
  /// would. If that fails, nothing has changed.
  void ask_for_lease();
  void ask_for_permit();

  /// For MPI_Win_lock_all, which is over when `is_inside`.
  void enter();
  bool is_inside() const { return caller_ == Caller::inside; }
  void leave();

  /// While it has, no rank has a lease.
  bool has_permit() const { return permit_ >= Permit::held; }

  void receive(int source, LockWord word);
  /// Must follow every change to this rank's queue.
  void advance();

 private:
  enum class Caller : std::uint8_t { outside, waiting, inside };
  enum class Lease : std::uint8_t { none, wanted, held, recalled };
  enum class Permit : std::uint8_t { none, wanted, held, sweeping, closing };
  struct Child {
    int rank;
    bool wants_lease = false;
    bool has_lease = false;
    bool wants_permit = false;
    bool has_permit = false;
    /// It has yet to answer a sweep or a close.
    bool owes_answer = false;
  };

  bool any_child(bool Child::*flag) const;
  void tell_parent(LockWord word);
  void obey(LockWord word);
  void grant_leases();
  void grant_permits();
  void give_permit_back();
  /// These answer whether they have told the parent something.
  bool advance_lease();
  bool advance_permit();
  bool finish_sweep();
  bool continue_closing();

  LockQueue& own_lock_;
  Send send_;
  /// Negative on rank 0.
  int parent_ = -1;
  /// In the order of their ranks.
  std::vector<Child> children_;

  Caller caller_ = Caller::outside;
  Lease lease_;
  Permit permit_ = Permit::none;
  /// While closing: this many children have been passed, and their writers must wait.
  std::size_t passed_ = 0;
};

}  // namespace weft::osc_rdma
