// Handing requests to the program. A handle owns its request until a wait, a test or a free.
#pragma once

#include <mpi.h>

#include <memory>

#include "mpi/object/handles.hpp"
#include "p2p/request.hpp"

namespace weft {

inline constinit HandleTable<Request, MPI_Request> request_handles{HandleKind::request};

/// The request's `owner`, if it has one, must be an ErrorTarget.
inline MPI_Request publish(std::unique_ptr<Request> request) {
  return request_handles.add(request.release());
}

/// A handle for an operation that is already complete, with an empty status. It allocates nothing.
MPI_Request publish_completed();

}  // namespace weft
