// Sending and counting the notices of post and complete.
#include "mpi/window/notices.hpp"

#include <weft/osc/setbacks.hpp>
#include <weft/plugin.hpp>

#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/message_services.hpp"
#include "p2p/transport/channel.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {

Notices::Notices(Communicator& communicator)
    : weft_listener{[](weft_listener* self, int source, int tag, const void* /*payload*/,
                       std::size_t /*size*/) -> weft_status {
        return guarded([&] { static_cast<Notices*>(self)->take(source, static_cast<Kind>(tag)); });
      }},
      communicator_(communicator.private_duplicate()),
      posts_(&communicator),
      exposures_(&communicator) {
  message_services.listen(communicator_.get(), this);
}

Notices::~Notices() {
  close();
}

void Notices::close() {
  if (communicator_) {
    message_services.listen(communicator_.get(), nullptr);
    communicator_ = nullptr;
  }
}

void Notices::connect(const std::vector<int>& ranks) const {
  for (const int rank : ranks) {
    std::size_t limit = 0;
    check(message_services.payload_limit(communicator_.get(), rank, &limit));
  }
}

void Notices::post(const std::vector<int>& origins) {
  for (const int rank : origins) {
    ++exposures_[rank];
  }
  open_origins_ += static_cast<int>(origins.size());
  send(origins, Kind::posted);
  if (!trouble_.empty()) [[unlikely]] {
    write_off_absent_origins();
  }
}

void Notices::await_posts(const std::vector<int>& targets) {
  for (const int rank : targets) {
    await_post(rank);
  }
  for (const int rank : targets) {
    --posts_[rank];
  }
}

void Notices::await_post(int rank) {
  const char* const what = "a target to call MPI_Win_post";
  const Awaited awaited{.peer = &communicator_->peer(rank)};
  const int& posts = posts_[rank];
  Setbacks death;
  death.attempt([&] {
    wait_until(
        what, [&] { return posts > 0 || !trouble_.empty(); }, awaited);
    if (posts <= 0) [[unlikely]] {
      question(rank);
      wait_until(
          what, [&] { return posts > 0 || all_give_up_ || presences_[rank] == Presence::left; },
          awaited);
    }
  });
  if (posts <= 0 && awaited.peer->failure() == nullptr) [[unlikely]] {
    throw Error(MPI_ERR_PROC_ABORTED, all_give_up_ ? trouble_ : absence_of(rank));
  }
}

void Notices::complete(const std::vector<int>& targets) {
  if (!fault_tolerant()) [[likely]] {
    return send(targets, Kind::completed);
  }
  Setbacks setbacks;
  for (const int rank : targets) {
    setbacks.attempt([&] { see_completion_off(rank); });
  }
  setbacks.report();
}

/// The target's wait must succeed even if this process dies as soon as the call has returned. A
/// target that dies meanwhile may have had the notice, so that is no failure.
void Notices::see_completion_off(int rank) {
  if (rank == communicator_->rank()) {
    return send({rank}, Kind::completed);
  }
  if (const std::string* failure = communicator_->peer(rank).failure()) {
    throw Error(MPI_ERR_PROC_ABORTED, *failure);
  }
  const Envelope envelope{communicator_->context_for(ContextUse::components), communicator_->rank(),
                          static_cast<int>(Kind::completed)};
  Request departure;
  departure.activate();
  or_fatal([&] {
    Channel::of(communicator_->peer(rank))
        .post(FrameKind::active, envelope.header(), {}, &departure);
  });
  wait_until("the notice of MPI_Win_complete to leave", [&] { return !departure.active(); });
}

void Notices::require_completions() {
  if (!missed_completion_.empty()) [[unlikely]] {
    throw Error(MPI_ERR_PROC_ABORTED, std::exchange(missed_completion_, {}));
  }
  if (open_origins_ != 0) [[unlikely]] {
    throw Error(MPI_ERR_PROC_ABORTED, trouble_);
  }
}

std::vector<int> Notices::open_origins() const {
  std::vector<int> origins;
  exposures_.for_each([&](int rank, int open) {
    if (open != 0) {
      origins.push_back(rank);
    }
  });
  return origins;
}

void Notices::note_trouble(const std::string& cause, bool all_give_up) {
  trouble_ = cause;
  all_give_up_ = all_give_up;
  write_off_absent_origins();
}

void Notices::leave() {
  leaving_ = true;
  send(std::exchange(questioners_, {}), Kind::leaving);
}

void Notices::question(int rank) {
  if (presences_[rank] == Presence::assumed) {
    presences_[rank] = Presence::questioned;
    send({rank}, Kind::question);
  }
}

std::string Notices::absence_of(int rank) {
  const Peer& peer = communicator_->peer(rank);
  if (const std::string* failure = peer.failure()) {
    return *failure;
  }
  return presences_[rank] == Presence::left
             ? fmt::format("{} is freeing the window, since {}", peer.describe(), trouble_)
             : "";
}

void Notices::write_off_absent_origins() {
  for (const int rank : open_origins()) {
    if (std::string absence = absence_of(rank); absence.empty()) {
      question(rank);
    } else {
      open_origins_ -= std::exchange(exposures_[rank], 0);
      missed_completion_ = std::move(absence);
    }
  }
}

void Notices::send(const std::vector<int>& ranks, Kind kind) {
  for (const int rank : ranks) {
    if (rank == communicator_->rank()) {
      take(rank, kind);
      sleepers_have_news = true;
    } else {
      or_fatal([&] {
        void* payload = nullptr;
        check(message_services.reserve(communicator_.get(), rank, 0, &payload));
        check(message_services.commit(communicator_.get(), rank, static_cast<int>(kind)));
      });
    }
  }
}

void Notices::take(int source, Kind kind) {
  switch (kind) {
    case Kind::posted:
      ++posts_[source];
      return;
    case Kind::completed:
      // A dead origin may have been written off.
      if (int& owed = exposures_[source]; owed > 0) {
        --owed;
        --open_origins_;
      }
      return;
    case Kind::question:
      return leaving_ ? send({source}, Kind::leaving) : questioners_.push_back(source);
    case Kind::leaving:
      presences_[source] = Presence::left;
      return write_off_absent_origins();
  }
}

}  // namespace weft
