// Blocking messages on any context, for the core's own small exchanges.
#pragma once

#include "p2p/message/request.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {

/// Returns once the buffer may be reused.
void send_blocking(Peer& to, Envelope envelope, const Buffer& buffer);

/// `pattern` may hold wildcards. Throws MPI_ERR_TRUNCATE if the message is too long.
Outcome receive_blocking(Envelope pattern, const Buffer& buffer);

}  // namespace weft
