// Which of its three forms a collective was called in.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace weft {

struct Form {
  enum Mode : std::uint8_t { blocking, nonblocking, persistent };

  Mode mode = blocking;
  /// Takes the new request, unless the call is blocking.
  MPI_Request* request = nullptr;
};

}  // namespace weft
