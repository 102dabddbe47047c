// Starting one message and waiting for it.
#include "p2p/protocol/messages.hpp"

#include "mca/report.hpp"
#include "p2p/protocol/receive.hpp"
#include "p2p/protocol/send.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

void finish_step(Request& request, const Peer& peer, const char* what) {
  try {
    finish_request(request, what);
  } catch (const Error& error) {
    if (peer.failure() != nullptr && !fault_tolerant()) {
      fatal(error.error_class(), error.what());
    }
    throw;
  }
}

}  // namespace

void send_blocking(Peer& to, Envelope envelope, const Buffer& buffer, const Owner* owner) {
  const Sent so_far = send_at_once(to, envelope, buffer);
  if (so_far != Sent::wholly) {
    finish_step(*continue_send(so_far, to, envelope, buffer, owner), to,
                "a message to be received");
  }
}

Outcome receive_blocking(Peer& from, Envelope envelope, const Buffer& buffer, const Owner* owner) {
  PeerReceive request(from, envelope, buffer);
  request.owner = owner;
  request.awaited = true;
  request.activate();
  request.start();
  finish_step(request, from, "a message");
  return request.outcome;
}

}  // namespace weft
