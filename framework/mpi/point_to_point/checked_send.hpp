// The program's sends under `mpi_check`. `dest` is never MPI_PROC_NULL.
#pragma once

#include <memory>

#include "mpi/communicator/communicator.hpp"
#include "p2p/protocol/send.hpp"

namespace weft {

/// Not yet started. In any mode, it ends only once a receive has taken its message.
std::unique_ptr<Request> make_checked_send(const Buffer& buffer, int dest, int tag,
                                           Communicator& comm, SendMode mode);
std::unique_ptr<Request> start_checked_send(const Buffer& buffer, int dest, int tag,
                                            Communicator& comm, SendMode mode);

/// This one ends as it would without the check.
std::unique_ptr<Request> start_checked_buffered_send(const Buffer& copy, int dest, int tag,
                                                     Communicator& comm);

}  // namespace weft
