// Agreeing on a window's beginning and end, and releasing those who wait for a rank that has given
// up on it.
#include "mpi/window/survivors.hpp"

#include "mpi/agreement/bulletins.hpp"
#include "mpi/agreement/council.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/window/window.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/peers/failure_watches.hpp"

namespace weft {
namespace {

/// The flags of a ballot on a creation. A rank clears the first if it fails, and the second too if
/// a revocation is the cause.
constexpr std::uint32_t made = 1;
constexpr std::uint32_t unrevoked = 2;

/// The most turns of progress for what a dead origin had sent.
constexpr int draining_turns = 4096;

}  // namespace

Survivors::Survivors(Window& window, Context parent)
    : weft_failure_watch{[](weft_failure_watch* self) {
        or_fatal([&] { static_cast<Survivors*>(self)->review(); });
      }},
      window_(window),
      parent_(parent) {}

Survivors::~Survivors() {
  remove_failure_watch(this);
}

/// A rank that has died without voting may have broken the communicator first.
void Survivors::agree_on_creation() {
  const Communicator& communicator = window_.communicator();
  const Context id = communicator.context();
  open_council(id, communicator.whole_group());
  vote(id, {}, [this](const Ballot& decision) { decision_ = decision; });
  const Ballot decision = await_decision("the other ranks to make the window");
  decision_.reset();
  if ((decision.flags[0] & made) != 0 && decision.failed.empty()) {
    add_failure_watch(this);
    review();
    return;
  }
  close_council(id, nullptr);
  if (const std::string* failure = first_failure(decision)) {
    throw Error(MPI_ERR_PROC_ABORTED, *failure);
  }
  if ((decision.flags[0] & unrevoked) == 0) {
    throw Error(WEFT_ERR_REVOKED, "the communicator has been revoked");
  }
  throw Error(MPI_ERR_OTHER, "another rank could not make the window");
}

void Survivors::refuse_creation(Communicator& communicator) {
  const Context id = communicator.context();
  const Bulletin* bulletin = bulletin_on(id);
  Ballot refusal;
  refusal.flags[0] = bulletin != nullptr && bulletin->revoked ? 0 : unrevoked;
  open_council(id, communicator.whole_group());
  vote(id, refusal, [id](const Ballot& /*decision*/) { close_council(id, nullptr); });
}

/// A program cannot revoke a window. So a rank that has met a death, and has gone on to free the
/// window or to repair its parent, must not be waited for in an epoch.
void Survivors::review() {
  if (!troubled) {
    return;
  }
  const std::string* loss = window_.communicator().loss_of_member();
  const Bulletin* bulletin = bulletin_on(parent_);
  const bool parent_is_revoked = bulletin != nullptr && bulletin->revoked;
  if (loss == nullptr && !parent_is_revoked) {
    return;
  }
  if (loss != nullptr) {
    window_.give_up_views();
  }
  const std::string cause =
      loss != nullptr ? *loss : "the communicator that the window was made from has been revoked";
  const bool all_give_up = loss != nullptr && parent_is_revoked;
  window_.notices.note_trouble(cause, all_give_up);
  if (leaving_ || all_give_up) {
    window_.notices.communicator().health.break_down(cause);
  }
}

void Survivors::leave() {
  leaving_ = true;
  window_.notices.leave();
  review();
  close_council(window_.communicator().context(),
                [this](const Ballot& decision) { decision_ = decision; });
}

const std::string* Survivors::await_leaving() {
  const std::string* failure = first_failure(await_decision("the other ranks to free the window"));
  // A btl that emulates puts stores what a dead origin has left in a socket whenever it reads that.
  for (int turn = 0; failure != nullptr && turn < draining_turns && progress(); ++turn) {
  }
  remove_failure_watch(this);
  return failure;
}

const Ballot& Survivors::await_decision(const char* what) {
  const Concerning concerning(window_, Concern::all_ranks);
  wait_until(what, [&] { return decision_.has_value(); });
  return decision_.value();
}

const std::string* Survivors::first_failure(const Ballot& decision) const {
  return decision.failed.empty() ? nullptr
                                 : window_.communicator().peer(decision.failed.front()).failure();
}

}  // namespace weft
