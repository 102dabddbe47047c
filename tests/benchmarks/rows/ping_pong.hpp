// The two classic patterns between two ranks, which several families of rows use.
#pragma once

#include "buffers.hpp"

namespace bench {

/// Rank 0 sends and then receives, and rank 1 answers. Reports half the round trip.
template <class Send, class Receive>
void measure_ping_pong(Row& row, Send send, Receive receive) {
  const int me = rank();
  row.measure(2, [&] {
    if (me == 0) {
      send(1);
      receive(1);
    } else {
      receive(0);
      send(0);
    }
  });
}

inline void measure_ping_pong(Row& row, const void* out, void* in, int count, MPI_Datatype type) {
  measure_ping_pong(
      row, [&](int other) { MPI_Send(out, count, type, other, 0, MPI_COMM_WORLD); },
      [&](int other) { MPI_Recv(in, count, type, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); });
}

void latency(Row& row, int bytes);
void stream(Row& row, int bytes);

}  // namespace bench
