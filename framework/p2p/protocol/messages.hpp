// Messages for the core's own small exchanges, on any context. Other processes wait for those to go
// on, so the loss of the peer ends the job.
#pragma once

#include "p2p/message/request.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {

/// Returns once the buffer may be reused.
void send_blocking(Peer& to, Envelope envelope, const Buffer& buffer);

/// `envelope` has no wildcards. Throws MPI_ERR_TRUNCATE if the message is too long.
Outcome receive_blocking(Peer& from, Envelope envelope, const Buffer& buffer);

}  // namespace weft
