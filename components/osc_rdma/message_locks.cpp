// Asking for locks and releasing them, and granting our own. A call may fail in what it asks for
// itself. A message that another rank waits for ends the job if it is lost.
#include "message_locks.hpp"

namespace weft::osc_rdma {

MessageLocks::MessageLocks(weft_communicator* communicator, Partners& partners)
    : communicator_(communicator),
      self_(host->communicators->rank(communicator)),
      partners_(partners),
      holds_(communicator),
      guests_(communicator),
      own_lock_(std::bind_front(&MessageLocks::grant, this)),
      tree_(self_, host->communicators->ranks(communicator), own_lock_,
            std::bind_front(&MessageLocks::send_word, this)) {}

void MessageLocks::lock(int rank, weft_osc_lock kind) {
  const Hold& hold = holds_[rank] = Hold::none;
  Partner* const partner = rank != self_ ? &partners_[rank] : nullptr;
  if (partner != nullptr) {
    partner->outbox.add({.kind = Kind::lock, .operation = static_cast<std::uint8_t>(kind)},
                        Departure::now);
  } else {
    if (kind == WEFT_OSC_EXCLUSIVE && !retreated_) {
      tree_.ask_for_permit();
    }
    or_fatal([&] { serve_lock(self_, kind); });
  }
  wait_for("a lock on the window",
           [&] { return hold == Hold::granted || (partner != nullptr && partner->is_lost()); });
  if (partner != nullptr) {
    partner->require_living();
  }
}

/// The release travels behind the epoch's records, so it costs no round trip of its own.
void MessageLocks::unlock(int rank) {
  if (rank == self_) {
    holds_[rank] = Hold::none;
    or_fatal([&] { serve_unlock(self_); });
    return;
  }
  Partner& partner = partners_[rank];
  partner.finish_transfers();
  Setbacks setbacks;
  setbacks.attempt([&] { partner.report_failure(); });
  partner.start_flush_with({Kind::unlock});
  holds_[rank] = Hold::none;
  partner.finish_flush();
  if (partner.is_lost()) [[unlikely]] {
    partner.report_failure();
  }
  setbacks.report();
}

void MessageLocks::lock_all() {
  // A rank that has the lease need never wait, and would not learn that a writer does.
  host->progress->poll();
  if (!retreated_) {
    tree_.ask_for_lease();
    or_fatal([&] { tree_.enter(); });
    wait_for("the locks of all ranks of the window",
             [&] { return tree_.is_inside() || retreated_; });
  }
  if (retreated_ && !uses_lease_) [[unlikely]] {
    lock_in_turn();
  }
}

/// It cannot stop half way, since the caller would not know which locks to release.
void MessageLocks::lock_in_turn() {
  for (int rank = 0; rank < host->communicators->ranks(communicator_); ++rank) {
    or_fatal([&] { Setbacks().attempt([&] { lock(rank, WEFT_OSC_SHARED); }); });
  }
}

void MessageLocks::unlock_all() {
  or_fatal([&] {
    if (!retreated_) [[likely]] {
      tree_.leave();
    } else if (std::exchange(uses_lease_, false)) {
      for (const int rank : std::exchange(questioners_, {})) {
        serve_retreat(rank);
      }
    } else {
      for (int rank = 0; rank < host->communicators->ranks(communicator_); ++rank) {
        Setbacks().attempt([&] { unlock(rank); });
      }
    }
  });
}

void MessageLocks::serve_lock(int source, weft_osc_lock kind) {
  own_lock_.request(source, kind);
  advance();
}

void MessageLocks::serve_unlock(int source) {
  guests_[source] = Hold::none;
  own_lock_.release();
  advance();
}

void MessageLocks::take_word(int source, LockWord word) {
  if (!retreated_) {
    tree_.receive(source, word);
  }
}

void MessageLocks::serve_retreat(int source) {
  retreat();
  if (uses_lease_) {
    questioners_.push_back(source);
  } else if (source == self_) {
    take_retreat(self_);
  } else {
    partners_[source].outbox.add({Kind::retreated}, Departure::now);
  }
}

void MessageLocks::take_retreat(int source) {
  if (unretreated_.erase(source) != 0 && unretreated_.empty()) {
    leases_ = Leases::ended;
    own_lock_.give_up_for_all();
  }
}

void MessageLocks::lose(int rank) {
  if (guests_[rank] == Hold::none) {
    own_lock_.withdraw(rank);
  } else {
    guests_[rank] = Hold::none;
    own_lock_.release();
  }
  retreat();
  take_retreat(rank);
}

/// Must follow every request and release.
void MessageLocks::advance() {
  if (!retreated_) [[likely]] {
    tree_.advance();
  } else if (leases_ == Leases::honoured && own_lock_.has_writer()) {
    question_leases();
  }
}

/// A permit that is never given back keeps the root from handing out a lease.
void MessageLocks::retreat() {
  if (std::exchange(retreated_, true)) {
    return;
  }
  uses_lease_ = tree_.is_inside();
  if (tree_.has_permit()) {
    leases_ = Leases::ended;
    own_lock_.give_up_for_all();
  }
  advance();
}

void MessageLocks::question_leases() {
  leases_ = Leases::in_question;
  unretreated_.insert(self_);
  for (int rank = 0; rank < host->communicators->ranks(communicator_); ++rank) {
    if (rank != self_ && !partners_[rank].is_lost()) {
      unretreated_.insert(rank);
      partners_[rank].outbox.add({Kind::retreat}, Departure::now);
    }
  }
  serve_retreat(self_);
}

void MessageLocks::grant(int rank) {
  guests_[rank] = Hold::granted;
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
