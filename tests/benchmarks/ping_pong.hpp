// A message from rank 0 to rank 1, and one back.
#pragma once

#include "row.hpp"

namespace bench {

/// Reports half the round trip.
inline void measure_ping_pong(Row& row, const void* out, void* in, int count, MPI_Datatype type) {
  const int me = rank();
  row.measure(2, [&] {
    if (me == 0) {
      MPI_Send(out, count, type, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(in, count, type, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
      MPI_Recv(in, count, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Send(out, count, type, 0, 0, MPI_COMM_WORLD);
    }
  });
}

}  // namespace bench
