// Asking for locks and releasing them, and granting our own. A call may fail in what it asks for
// itself. A message that another rank waits for ends the job if it is lost.
#include "message_locks.hpp"

namespace weft::osc_rdma {

MessageLocks::MessageLocks(weft_communicator* communicator, Partners& partners)
    : self_(host->communicators->rank(communicator)),
      partners_(partners),
      holds_(communicator),
      own_lock_(std::bind_front(&MessageLocks::grant, this)),
      tree_(self_, host->communicators->ranks(communicator), own_lock_,
            std::bind_front(&MessageLocks::send_word, this)) {}

void MessageLocks::lock(int rank, weft_osc_lock kind) {
  const Hold& hold = holds_[rank];
  if (rank != self_) {
    partners_[rank].outbox.add({.kind = Kind::lock, .operation = static_cast<std::uint8_t>(kind)},
                               Departure::now);
  } else {
    if (kind == WEFT_OSC_EXCLUSIVE) {
      tree_.ask_for_permit();
    }
    or_fatal([&] { serve_lock(self_, kind); });
  }
  wait_for("a lock on the window", [&] { return hold == Hold::granted; });
}

/// The release travels behind the epoch's records, so it costs no round trip of its own.
void MessageLocks::unlock(int rank) {
  if (rank == self_) {
    holds_[rank] = Hold::none;
    or_fatal([&] { serve_unlock(); });
    return;
  }
  Partner& partner = partners_[rank];
  partner.finish_transfers();
  partner.report_failure();
  partner.start_flush_with({Kind::unlock});
  holds_[rank] = Hold::none;
  partner.finish_flush();
}

void MessageLocks::lock_all() {
  // A rank that has the lease need never wait, and would not learn that a writer does.
  host->progress->poll();
  tree_.ask_for_lease();
  or_fatal([&] { tree_.enter(); });
  wait_for("the locks of all ranks of the window", [&] { return tree_.is_inside(); });
}

void MessageLocks::unlock_all() {
  or_fatal([&] { tree_.leave(); });
}

void MessageLocks::serve_lock(int source, weft_osc_lock kind) {
  own_lock_.request(source, kind);
  tree_.advance();
}

void MessageLocks::serve_unlock() {
  own_lock_.release();
  tree_.advance();
}

void MessageLocks::grant(int rank) {
  if (rank == self_) {
    take_grant(self_);
  } else {
    partners_[rank].outbox.add({Kind::granted}, Departure::now);
  }
}

void MessageLocks::send_word(int rank, LockWord word) {
  partners_[rank].outbox.add({.kind = Kind::tree, .operation = static_cast<std::uint8_t>(word)},
                             Departure::now);
}

}  // namespace weft::osc_rdma
