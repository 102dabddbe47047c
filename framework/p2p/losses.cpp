// Judging the loss of a peer, and finding the requests that depend on it.
#include "p2p/losses.hpp"

#include "mca/report.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

std::string describe_loss(const Peer& peer, std::string_view reason) {
  return fmt::format("lost the connection to {}: {}", peer.describe(), reason);
}

/// Takes them out of every list. A receive whose fetch is under way is the btl's to end.
std::vector<Request*> take_dependents(Channel& channel) {
  std::vector<Request*> taken = channel.drop_backlog();
  held_output->take_requests(channel.peer(), taken);
  SendRequest::take_announced(channel, taken);
  ReceiveRequest::take_waiting(channel, taken);
  return taken;
}

}  // namespace

Losses::Losses(Ties ties)
    : weft_progress_hook{.poll =
                             [](weft_progress_hook* self) {
                               or_fatal([&] { static_cast<Losses*>(self)->fail_requests(); });
                               return 1;
                             },
                         .arm = [](weft_progress_hook*) { return 0; },
                         .descriptor = -1},
      ties_(ties) {}

bool Losses::excuse(Peer& peer) const {
  if (!peer.connection) {
    return true;
  }
  return in_own_job(peer.name()) ? Channel::of(peer).parting.excuse_peer()
                                 : !ties_.is_connected(peer.name());
}

void Losses::fail_channel(Peer& peer, std::string_view reason) {
  if (peer.failure() != nullptr) {
    return;
  }
  if (channels->phase != MessagePhase::running || !ties_.can_outlive(peer)) {
    end_job(peer, reason);
  }
  Channel::of(peer).fail(describe_loss(peer, reason));
  if (fresh_.empty()) {
    add_hook(*this);
  }
  fresh_.emplace_back(&peer);
}

void Losses::end_job(const Peer& peer, std::string_view reason) {
  fatal(WEFT_ERR_PROC_ABORTED, describe_loss(peer, reason));
}

void Losses::fail_requests() {
  remove_hook(*this);
  for (const Ref<Peer>& peer : std::exchange(fresh_, {})) {
    // The end of one request may start or cancel others, and may close the channel.
    for (Request* request : take_dependents(Channel::of(*peer))) {
      request->abandon(*peer->failure());
    }
  }
}

}  // namespace weft
