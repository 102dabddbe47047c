// The locks of a window whose ranks share no memory. Each rank keeps the queue for its own lock.
#pragma once

#include <deque>

#include "partners.hpp"

namespace weft::osc_rdma {

class MessageLocks {
 public:
  MessageLocks(weft_communicator* communicator, Partners& partners)
      : self_(host->communicators->rank(communicator)),
        partners_(partners),
        granted_(host->communicators->ranks(communicator)) {}

  void lock(int rank, weft_osc_lock kind) {
    granted_[rank] = false;
    if (rank == self_) {
      serve_lock(self_, kind);
    } else {
      partners_[rank].outbox.add({Kind::lock, static_cast<std::uint8_t>(kind)}, Departure::now);
    }
    wait_for("a lock on the window", [&]() -> bool { return granted_[rank]; });
  }

  /// The release travels behind the epoch's records, so it costs no round trip of its own.
  void unlock(int rank) {
    if (rank == self_) {
      serve_unlock();
      return;
    }
    Partner& partner = partners_[rank];
    partner.finish_transfers();
    partner.report_failure();
    partner.start_flush_with({Kind::unlock});
    partner.finish_flush();
  }

  /// For the records of these kinds.
  void serve_lock(int source, weft_osc_lock kind) {
    queue_.push_back({source, kind});
    grant();
  }
  void serve_unlock() {
    --holders_;
    grant();
  }
  void take_grant(int source) { granted_[source] = true; }

 private:
  struct Request {
    int rank;
    weft_osc_lock kind;
  };

  void grant() {
    while (!queue_.empty() && (holders_ == 0 || (held_as_ == WEFT_OSC_SHARED &&
                                                 queue_.front().kind == WEFT_OSC_SHARED))) {
      const Request next = queue_.front();
      queue_.pop_front();
      ++holders_;
      held_as_ = next.kind;
      if (next.rank == self_) {
        take_grant(self_);
      } else {
        // Only the rank that waits for it could mend a grant that is lost.
        or_fatal([&] { partners_[next.rank].outbox.add({Kind::granted}, Departure::now); });
      }
    }
  }

  int self_;
  Partners& partners_;
  /// By rank: whether it has granted our latest request.
  std::vector<bool> granted_;
  std::deque<Request> queue_;
  int holders_ = 0;
  weft_osc_lock held_as_ = WEFT_OSC_SHARED;
};

}  // namespace weft::osc_rdma
