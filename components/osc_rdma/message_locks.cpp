// Asking for locks and releasing them, and granting our own.
#include "message_locks.hpp"

namespace weft::osc_rdma {

MessageLocks::MessageLocks(weft_communicator* communicator, Partners& partners)
    : self_(host->communicators->rank(communicator)),
      partners_(partners),
      claims_(host->communicators->ranks(communicator)) {}

void MessageLocks::lock(int rank, weft_osc_lock kind) {
  ask(rank, kind, 0);
  await_grant(rank);
}

void MessageLocks::unlock(int rank) {
  start_release(rank);
  if (rank != self_) {
    partners_[rank].finish_flush();
  }
}

void MessageLocks::lock_all() {
  overtaken_.insert(self_);
  try {
    for (const int rank : overtaken_) {
      take_for_lock_all(rank, 0);
    }
  } catch (const Error&) {
    unlock_all();
    throw;
  }
  overtaken_.clear();
  locking_all_ = true;
}

void MessageLocks::unlock_all() {
  for (; !asked_.empty(); asked_.pop_back()) {
    start_release(asked_.back());
  }
  partners_.flush(WEFT_OSC_ALL_RANKS, Reach::target);
  if (claims_[self_] == Claim::granted) {
    start_release(self_);
  }
  locking_all_ = false;
}

void MessageLocks::ask(int rank, weft_osc_lock kind, std::uint8_t flags) {
  const Record record{
      .kind = Kind::lock, .operation = static_cast<std::uint8_t>(kind), .flags = flags};
  if (rank != self_) {
    partners_[rank].outbox.add(record, Departure::now);
    ++lock_requests;
  }
  claims_[rank] = Claim::asked;
  if (rank == self_) {
    serve_lock(self_, record);
  }
}

void MessageLocks::await_grant(int rank) {
  wait_for("a lock on the window", [&] { return claims_[rank] == Claim::granted; });
}

/// Another thread may have asked already.
[[gnu::noinline]] void MessageLocks::take_for_lock_all(int rank, std::uint8_t flags) {
  if (claims_[rank] == Claim::none) {
    ask(rank, WEFT_OSC_SHARED, flags);
    if (rank != self_) {
      or_fatal([&] { asked_.push_back(rank); });
    }
  }
  await_grant(rank);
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
  claims_[rank] = Claim::none;
}

void MessageLocks::serve_lock(int source, const Record& record) {
  queue_.push_back({source, static_cast<weft_osc_lock>(record.operation),
                    (record.flags & Record::overtaking) != 0});
  serve_queue();
}

void MessageLocks::serve_unlock() {
  --holders_;
  serve_queue();
}

void MessageLocks::take_grant(int source, const Record& record) {
  claims_[source] = Claim::granted;
  if ((record.flags & Record::overtaking) != 0) {
    overtaken_.insert(source);
  }
}

void MessageLocks::serve_queue() {
  for (auto next = queue_.begin();
       next != queue_.end() && (holders_ == 0 || held_as_ == WEFT_OSC_SHARED);) {
    const bool first = next == queue_.begin();
    if (holders_ == 0 || (next->kind == WEFT_OSC_SHARED && (first || next->may_overtake))) {
      grant(*next, first ? 0 : Record::overtaking);
      next = queue_.erase(next);
    } else {
      ++next;
    }
  }
}

void MessageLocks::grant(const Request& request, std::uint8_t flags) {
  ++holders_;
  held_as_ = request.kind;
  const Record record{.kind = Kind::granted, .flags = flags};
  if (request.rank == self_) {
    take_grant(self_, record);
  } else {
    // Only the rank that waits for it could mend a grant that is lost.
    or_fatal([&] { partners_[request.rank].outbox.add(record, Departure::now); });
  }
}

}  // namespace weft::osc_rdma
