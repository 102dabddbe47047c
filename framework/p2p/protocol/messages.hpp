// Messages for the core's own small exchanges, on any context. Other processes wait for those to go
// on, so the loss of the peer ends a job that is not fault tolerant. In one that is, they throw
// MPI_ERR_PROC_ABORTED. They also throw the interruption of `owner`, which may be null.
#pragma once

#include "p2p/message/request.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {

/// Returns once the buffer may be reused.
void send_blocking(Peer& to, Envelope envelope, const Buffer& buffer, const Owner* owner);

/// `envelope` has no wildcards. Throws MPI_ERR_TRUNCATE if the message is too long.
Outcome receive_blocking(Peer& from, Envelope envelope, const Buffer& buffer, const Owner* owner);

}  // namespace weft
