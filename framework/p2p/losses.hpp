// What follows when a peer is lost: nothing, if it was free to go; the failure of all that depends
// on it, if the program can take that; and otherwise the end of the job.
#pragma once

#include <string_view>

#include "runtime/peers/peer.hpp"

namespace weft {

/// What the message layer has to know of the program's communicators.
struct Ties {
  /// Whether a process of another job still owes us a disconnect or a finalize.
  bool (*is_connected)(weft_process_name name);
  /// Whether the program would hear of the loss of this peer, and could go on, in a job that is not
  /// fault tolerant.
  bool (*can_outlive)(const Peer& peer);
};

void start_losses(Ties ties);

/// `weft_transport_services.peer_left`.
bool excuse_peer(Peer& peer);
/// `weft_transport_services.connection_failed`.
void note_failed_connection(Peer& peer, std::string_view reason);
/// `weft_transport_services.peer_failed`.
void note_failed_peer(Peer& peer, std::string_view reason);

/// The launcher says that the process has died. `how` completes "rank 3 ...". It fails at the next
/// progress, once the frames that it sent have been taken.
void note_death(Peer& peer, std::string_view how);
/// Another rank has found that the process has failed. If that is this process, it ends.
void note_hearsay(Peer& peer);
/// The process has finalized and gone.
void note_end(Peer& peer);

/// At the next progress, ends every request that is hopeless and then calls the failure watches.
void review_requests();

}  // namespace weft
