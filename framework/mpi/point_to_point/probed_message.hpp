// A message that a matched probe has set aside.
#pragma once

#include "mpi/base/handles.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/matching/matching.hpp"

namespace weft {

struct ProbedMessage : Recycled {
  /// Null once it has been dropped, since its communicator is revoked.
  Message::Pointer message;
  Ref<Communicator> communicator;
};

inline constinit HandleTable<ProbedMessage, MPI_Message> message_handles{HandleKind::message};

/// From now on a revocation releases the senders of such messages, which wait for their receives.
void release_probed_at_revocations();

}  // namespace weft
