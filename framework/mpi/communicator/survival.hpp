// Whether the program can go on once it has lost a peer, in a job that is not fault tolerant.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// True if the peer is in some communicator whose errors return, and in none with a listener.
bool program_can_outlive(const Peer& peer);

/// A listener serves a window or a file, whose waits cannot fail. So the job ends if a member of
/// its communicator has been lost, or is lost before `note_end_of_listener`.
void note_listener(const Communicator& communicator);
void note_end_of_listener(const Communicator& communicator);

}  // namespace weft
