// The last step of every call that makes a topology.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// A new communicator of the parent's first `size` ranks, in their order, and MPI_COMM_NULL on the
/// others. Nothing is sent.
MPI_Comm publish_with_topology(Communicator& parent, Context id, int size,
                               const Ref<const Topology>& topology, const Info* info = nullptr);

}  // namespace weft
