// Rows under MPI_THREAD_MULTIPLE. The group "threads" is for two ranks, and "rate" for one.
#include <thread>

#include "ping_pong.hpp"

namespace bench {
namespace {

void converse(long turns, int partner, int tag, MPI_Comm communicator) {
  for (long turn = 0; turn < turns; ++turn) {
    long got = -1;
    MPI_Sendrecv(&turn, 1, MPI_LONG, partner, tag, &got, 1, MPI_LONG, partner, tag, communicator,
                 MPI_STATUS_IGNORE);
    require(got == turn, "a thread's message");
  }
}

/// Each of two threads keeps up a conversation of its own with the other rank.
void converse_in_threads(Row& row) {
  constexpr int turns = 200;
  const int other = 1 - rank();
  row.measure(2 * turns, [&] {
    const std::jthread second(converse, turns, other, 1, MPI_COMM_WORLD);
    converse(turns, other, 0, MPI_COMM_WORLD);
  });
}

/// Reports the time of a message in one thread, which a second thread should not lengthen.
void send_to_self_in_threads(Row& row, int threads) {
  constexpr int turns = 10000;  // Enough to outlast the start of a thread.
  const int me = rank();
  std::vector<MPI_Comm> communicators(threads);
  for (MPI_Comm& communicator : communicators) {
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  }
  row.measure_batches(turns, [&](long steps) {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) {
      others.emplace_back(converse, steps * turns, me, 0, communicators[thread]);
    }
    converse(steps * turns, me, 0, communicators[0]);
  });
  for (MPI_Comm& communicator : communicators) {
    MPI_Comm_free(&communicator);
  }
}

}  // namespace

void add_thread_rows() {
  Series{"threads", "multiple_latency", "one thread, with `MPI_THREAD_MULTIPLE`", latency}.at(8);
  Series{"threads", "multiple_stream", "one thread, with `MPI_THREAD_MULTIPLE`", stream}.at(8);
  add_row("threads/sendrecv_2_threads", usual_bar, "two threads on each rank's core",
          converse_in_threads);
  const char* rate = "one rank; each thread sends to itself on its own communicator";
  add_row("rate/rate_1_thread", usual_bar, rate, [](Row& row) { send_to_self_in_threads(row, 1); });
  add_row("rate/rate_2_threads", usual_bar, rate,
          [](Row& row) { send_to_self_in_threads(row, 2); });
}

}  // namespace bench
