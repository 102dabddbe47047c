// Deciding whether a peer needs the foreword, and sending it.
#include "mpi/communicator/foreword.hpp"

#include "mca/framework.hpp"
#include "p2p/transport/channel.hpp"

namespace weft {

void Foreword::tell(Peer& peer) {
  if (bytes_.empty()) {
    return;
  }
  if (falls_short_of_supply("coll") ||
      peer.record().collectives != Peer::self().record().collectives) {
    Channel& channel = Channel::of(peer);
    if (!channel.parting.may_volunteer()) {
      return;
    }
    channel.post(FrameKind::active, Envelope{context_}.header(), bytes_);
  }
  peer.knows_foreword = true;
}

}  // namespace weft
