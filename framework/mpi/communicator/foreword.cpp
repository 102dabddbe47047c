// Sending the foreword.
#include "mpi/communicator/foreword.hpp"

#include "p2p/transport/channel.hpp"

namespace weft {

void Foreword::tell_once(Peer& peer) {
  Channel& channel = Channel::of(peer);
  if (!channel.parting.peer_is_silent() && !channel.parting.under_way() &&
      told_.insert(peer.name()).second) {
    channel.post(FrameKind::active, Envelope{context_}.header(), bytes_);
  }
}

}  // namespace weft
