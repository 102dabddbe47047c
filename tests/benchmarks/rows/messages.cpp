// Rows of plain messages, for two ranks but for the ring.
#include <chrono>

#include "ping_pong.hpp"

namespace bench {

void latency(Row& row, int bytes) {
  const Words out = words_of(rank(), words_in(bytes));
  Words in(out.size());
  measure_ping_pong(row, out.data(), in.data(), bytes, MPI_BYTE);
  require(in == words_of(1 - rank(), in.size()), "latency");
}

/// Each message has a buffer of its own, so above 1 MiB there are fewer than 64.
void stream(Row& row, int bytes) {
  const int window = std::min(64, 64 * mib / bytes);
  const int count = words_in(bytes);
  const int me = rank();
  Words data = words_of(me, window * count);
  std::vector<MPI_Request> requests(window);
  row.measure(window, [&] {
    for (int index = 0; index < window; ++index) {
      if (me == 0) {
        MPI_Isend(&data[index * count], bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[index]);
      } else {
        MPI_Irecv(&data[index * count], bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[index]);
      }
    }
    MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
    if (me == 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
      MPI_Send(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
  });
  require(data == words_of(0, data.size()), "stream");
}

namespace {

void synchronous_latency(Row& row, int bytes) {
  const Words out = words_of(rank(), words_in(bytes));
  Words in(out.size());
  measure_ping_pong(
      row, [&](int other) { MPI_Ssend(out.data(), bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD); },
      [&](int other) {
        MPI_Recv(in.data(), bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      });
  require(in == words_of(1 - rank(), in.size()), "synchronous send");
}

void probed_latency(Row& row, int bytes) {
  const Words out = words_of(rank(), words_in(bytes));
  Words in(out.size());
  measure_ping_pong(
      row, [&](int other) { MPI_Send(out.data(), bytes, MPI_BYTE, other, 0, MPI_COMM_WORLD); },
      [&](int other) {
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        int length = 0;
        MPI_Mprobe(other, 0, MPI_COMM_WORLD, &message, &status);
        MPI_Get_count(&status, MPI_BYTE, &length);
        MPI_Mrecv(in.data(), length, MPI_BYTE, &message, MPI_STATUS_IGNORE);
      });
  require(in == words_of(1 - rank(), in.size()), "matched probe");
}

/// The wait is long enough for a rank to fall asleep, so this shows what waking it costs.
void wait_for_busy_rank(Row& row) {
  const int me = rank();
  long turn = 0;
  row.measure(1, [&] {
    if (++turn % 2 == me) {
      const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(3);
      while (std::chrono::steady_clock::now() < end) {
      }
    }
    long got = 0;
    MPI_Sendrecv(&turn, 1, MPI_LONG, 1 - me, 0, &got, 1, MPI_LONG, 1 - me, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    require(got == turn, "unbalanced work");
  });
}

/// Every rank passes a block to the next, all at once.
void shift_round_ring(Row& row, int bytes) {
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  const Words out = words_of(rank(), words_in(bytes));
  Words in(out.size());
  row.measure(1, [&] {
    MPI_Sendrecv(out.data(), bytes, MPI_BYTE, next, 0, in.data(), bytes, MPI_BYTE, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  require(in == words_of(previous, in.size()), "ring");
}

}  // namespace

void add_message_rows() {
  Series{"messages", "latency", "half a ping-pong of unchanged buffers", latency}
      .at(8, 0.80)
      .at(kib, 0.80)
      .at(32 * kib, 1.00)
      .at(mib, 0.95)
      .at(16 * mib, 1.00)
      .sweep();
  Series{"messages", "stream", "one of 64 `Isend`s before a reply", stream}
      .at(8, 0.60)
      .at(256 * kib, 0.90)
      .sweep();
  Series{"messages", "ssend", "half a ping-pong by `Ssend`", synchronous_latency}.at(8);
  Series{"messages", "mprobe", "half a ping-pong by `Mprobe` and `Mrecv`", probed_latency}.at(64);
  add_row("messages/unbalanced_3ms", usual_bar, "the ranks work 3 ms in turn, and `Sendrecv`",
          wait_for_busy_rank);
  Series{"crowded", "crowded_ring", "8 ranks `Sendrecv` round a ring", shift_round_ring}.at(kib,
                                                                                            1.00);
}

}  // namespace bench
