// Judging the loss of a peer, and finding the requests that cannot end well any more.
#include "p2p/losses.hpp"

#include <unistd.h>

#include "mca/report.hpp"
#include "p2p/protocol/own_messages.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/peers/news.hpp"

namespace weft {
namespace {

struct Death {
  Ref<Peer> peer;
  std::string reason;
};

int run_review(weft_progress_hook* hook);

/// A btl may report from the middle of a send, so requests fail at the next progress.
struct Losses {
  Ties ties{};
  weft_progress_hook review{
      .poll = run_review, .arm = [](weft_progress_hook*) { return 0; }, .descriptor = -1};
  bool review_is_due = false;
  std::vector<Death> deaths;
  /// Failed peers whose requests have yet to fail.
  std::vector<Ref<Peer>> fresh;
};
constinit Immortal<Losses> losses;

std::string describe_loss(const Peer& peer, std::string_view reason) {
  return fmt::format("lost the connection to {}: {}", peer.describe(), reason);
}

/// A job that is not fault tolerant ends with the loss, unless the program can do without the peer.
void end_job_unless_dispensable(Peer& peer, const std::string& reason) {
  // A revocation goes to every member, also to one that has left its last session and exited.
  const bool follows_revocation = troubled && !failed_peers->any();
  if (follows_revocation && (peer.has_ended() || launcher::confirm_end(peer.name()))) {
    peer.mark_ended();
  } else if (channels->phase != MessagePhase::running || !losses->ties.can_outlive(peer)) {
    fatal(WEFT_ERR_PROC_ABORTED, reason);
  }
}

void fail_peer(Peer& peer, std::string reason) {
  if (peer.failure() != nullptr) {
    return;
  }
  if (!fault_tolerant()) {
    end_job_unless_dispensable(peer, reason);
  }
  Channel::of(peer).fail(std::move(reason));
  losses->fresh.emplace_back(&peer);
  review_requests();
}

/// A btl that is busy with other peers is never idle, so a run of turns without a frame from this
/// one must do.
void take_last_frames(Peer& peer) {
  constexpr int fruitless_turns = 64;
  const Traffic& traffic = Channel::of(peer).traffic();
  for (const auto& transport : open_btls()) {
    for (int left = fruitless_turns; left > 0; --left) {
      const std::uint64_t before = traffic.received_frames;
      if (transport->poll(transport.get()) == 0) {
        break;
      }
      left = traffic.received_frames != before ? fruitless_turns : left;
    }
  }
}

/// Takes them out of every list. A receive whose fetch is under way is the btl's to end.
std::vector<Request*> take_dependents(Channel& channel) {
  std::vector<Request*> taken = channel.drop_backlog();
  held_output->take_requests(channel.peer(), taken);
  SendRequest::take_announced(channel, taken);
  ReceiveRequest::take_matched(channel, taken);
  return taken;
}

// The end of one request may start or cancel others, and may close a channel. So each step takes
// its requests out of their lists before it ends any.
void end_hopeless_requests() {
  for (const Ref<Peer>& peer : std::exchange(losses->fresh, {})) {
    for (Request* request : take_dependents(Channel::of(*peer))) {
      request->abandon(*peer->failure());
    }
  }
  ReceiveRequest::end_hopeless();
  SendRequest::end_interrupted();
  OwnSend::end_interrupted();
}

int run_review(weft_progress_hook* hook) {
  or_fatal([&] {
    for (Death& death : std::exchange(losses->deaths, {})) {
      // Delivering a frame may free the last communicator that has the peer.
      death.peer->join_group();
      take_last_frames(*death.peer);
      fail_peer(*death.peer, std::move(death.reason));
      death.peer->leave_group();
    }
    losses->review_is_due = !losses->deaths.empty();
    if (!losses->review_is_due) {
      remove_hook(*hook);
    }
    end_hopeless_requests();
    call_failure_watches();
  });
  return 1;
}

}  // namespace

void start_losses(Ties ties) {
  losses->ties = ties;
  start_news({note_death, note_end, review_requests});
  channels->note_failed_connection = note_failed_connection;
  channels->review_requests = review_requests;
}

bool excuse_peer(Peer& peer) {
  if (!peer.connection) {
    return true;
  }
  if (in_own_job(peer.name())) {
    return Channel::of(peer).parting.excuse_peer();
  }
  const bool is_excused = !losses->ties.is_connected(peer.name());
  if (is_excused && fault_tolerant()) {
    // If it has another launcher, nobody else will say so.
    note_end(peer);
  }
  return is_excused;
}

void note_failed_connection(Peer& peer, std::string_view reason) {
  denounce(peer, reason);
  fail_peer(peer, describe_loss(peer, reason));
}

void note_failed_peer(Peer& peer, std::string_view reason) {
  if (!fault_tolerant()) {
    fatal(WEFT_ERR_PROC_ABORTED, describe_loss(peer, reason));
  }
  // The btl was written for a call that ends the job, and may never release what it holds.
  held_output->leave_common_hold_to_background();
  note_failed_connection(peer, reason);
}

void note_death(Peer& peer, std::string_view how) {
  if (peer.failure() == nullptr) {
    losses->deaths.push_back({&peer, fmt::format("{} {}", peer.describe(), how)});
    review_requests();
  }
}

void note_hearsay(Peer& peer) {
  if (&peer == &Peer::self()) {
    warn("the other ranks have lost their connection to this one and gone on, so it ends");
    _exit(WEFT_ERR_PROC_ABORTED);
  }
  denounce(peer, "an agreement has left it out");
  fail_peer(peer, fmt::format("{} has failed", peer.describe()));
}

void note_end(Peer& peer) {
  peer.mark_ended();
  review_requests();
}

void review_requests() {
  if (!std::exchange(losses->review_is_due, true)) {
    add_hook(losses->review);
  }
}

}  // namespace weft
