// Asking for locks and releasing them, and granting our own.
#include "message_locks.hpp"

namespace weft::osc_rdma {

MessageLocks::MessageLocks(weft_communicator* communicator, Partners& partners)
    : self_(host->communicators->rank(communicator)),
      partners_(partners),
      granted_(host->communicators->ranks(communicator)) {}

void MessageLocks::lock(int rank, weft_osc_lock kind) {
  const Record record{.kind = Kind::lock, .operation = static_cast<std::uint8_t>(kind)};
  if (rank == self_) {
    serve_lock(self_, record);
  } else {
    partners_[rank].outbox.add(record, Departure::now);
  }
  wait_for("a lock on the window", [&]() -> bool { return granted_[rank]; });
}

void MessageLocks::unlock(int rank) {
  start_release(rank);
  if (rank != self_) {
    partners_[rank].finish_flush();
  }
}

void MessageLocks::lock_all() {
  try {
    for (int rank = 0; rank < std::ssize(granted_); ++rank) {
      lock(rank, WEFT_OSC_SHARED);
    }
  } catch (const Error&) {
    unlock_all();
    throw;
  }
}

/// The releases travel together.
void MessageLocks::unlock_all() {
  for (int rank = 0; rank < std::ssize(granted_); ++rank) {
    if (rank != self_ && granted_[rank]) {
      start_release(rank);
    }
  }
  partners_.flush(WEFT_OSC_ALL_RANKS, Reach::target);
  if (granted_[self_]) {
    start_release(self_);
  }
}

/// The release travels behind the epoch's records, so it costs no round trip of its own.
void MessageLocks::start_release(int rank) {
  if (rank == self_) {
    serve_unlock();
  } else {
    Partner& partner = partners_[rank];
    partner.finish_transfers();
    partner.report_failure();
    partner.start_flush_with({Kind::unlock});
  }
  granted_[rank] = false;
}

void MessageLocks::serve_lock(int source, const Record& record) {
  queue_.push_back({source, static_cast<weft_osc_lock>(record.operation)});
  serve_queue();
}

void MessageLocks::serve_unlock() {
  --holders_;
  serve_queue();
}

void MessageLocks::serve_queue() {
  while (!queue_.empty() && (holders_ == 0 || (held_as_ == WEFT_OSC_SHARED &&
                                               queue_.front().kind == WEFT_OSC_SHARED))) {
    const Request request = queue_.front();
    queue_.pop_front();
    ++holders_;
    held_as_ = request.kind;
    if (request.rank == self_) {
      take_grant(self_);
    } else {
      // Only the rank that waits for it could mend a grant that is lost.
      or_fatal([&] { partners_[request.rank].outbox.add({Kind::granted}, Departure::now); });
    }
  }
}

}  // namespace weft::osc_rdma
