// Point-to-point rows, for two ranks.
#include <algorithm>
#include <numeric>
#include <thread>
#include <vector>

#include "ping_pong.hpp"

namespace bench {
namespace {

std::vector<char> bytes_of_rank(int owner, std::size_t size) {
  std::vector<char> bytes(size);
  std::iota(bytes.begin(), bytes.end(), static_cast<char>(owner + 1));
  return bytes;
}

void latency(Row& row, int size) {
  const std::vector<char> out = bytes_of_rank(rank(), size);
  std::vector<char> in(size);
  measure_ping_pong(row, out.data(), in.data(), size, MPI_BYTE);
  require(in == bytes_of_rank(1 - rank(), size), "latency");
}

void stream(Row& row, int size) {
  constexpr std::size_t window = 64;
  const int me = rank();
  std::vector<char> data = bytes_of_rank(me, window * size);
  std::vector<MPI_Request> requests(window);
  row.measure(window, [&] {
    for (std::size_t index = 0; index < window; ++index) {
      if (me == 0) {
        MPI_Isend(&data[index * size], size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[index]);
      } else {
        MPI_Irecv(&data[index * size], size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[index]);
      }
    }
    MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
    if (me == 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
      MPI_Send(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
  });
  require(data == bytes_of_rank(0, window * size), "stream");
}

/// The data is new each time and is used, as in a real program, so caches cannot flatter it.
void exchange_fresh_data(Row& row, int size) {
  const int other = 1 - rank();
  const int count = size / sizeof(long);
  std::vector<long> out(count);
  std::vector<long> in(count);
  long round = 0;
  row.measure(1, [&] {
    std::fill(out.begin(), out.end(), ++round);
    MPI_Sendrecv(out.data(), count, MPI_LONG, other, 0, in.data(), count, MPI_LONG, other, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(std::accumulate(in.begin(), in.end(), 0L) == round * count, "exchange");
  });
}

void match_in_reverse(Row& row) {
  constexpr int count = 1024;
  const int me = rank();
  std::vector<int> values(count, -1);
  std::vector<MPI_Request> requests(count);
  row.measure(count, [&] {
    if (me == 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      for (int tag = count - 1; tag >= 0; --tag) {
        MPI_Send(&tag, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
      }
    } else {
      for (int tag = 0; tag < count; ++tag) {
        MPI_Irecv(&values[tag], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
      }
      MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
    }
  });
  for (int tag = 0; me == 1 && tag < count; ++tag) {
    require(values[tag] == tag, "reverse matching");
  }
}

/// The messages have all arrived before the first receive, which takes them from first to last.
void match_unexpected(Row& row, int source) {
  constexpr int count = 10000;
  const int me = rank();
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), me * count);
  std::vector<MPI_Request> requests(count);
  row.measure(count, [&] {
    for (int tag = 0; me == 0 && tag < count; ++tag) {
      MPI_Isend(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    }
    MPI_Sendrecv(nullptr, 0, MPI_INT, 1 - me, count, nullptr, 0, MPI_INT, 1 - me, count,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int tag = 0; me == 1 && tag < count; ++tag) {
      MPI_Recv(&values[tag], 1, MPI_INT, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(me == 0 ? count : 0, requests.data(), MPI_STATUSES_IGNORE);
  });
  require(values.back() == count - 1, "unexpected messages");
}

void trade_with_wildcards(Row& row) {
  const int me = rank();
  int got = me;
  row.measure(1, [&] {
    MPI_Sendrecv(&me, 1, MPI_INT, 1 - me, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  require(got == 1 - me, "wildcards");
}

/// Each of two threads keeps up a conversation of its own with the other rank.
void converse_in_threads(Row& row) {
  constexpr int turns = 200;
  const int other = 1 - rank();
  const auto converse = [other](int tag) {
    for (int turn = 0; turn < turns; ++turn) {
      int got = -1;
      MPI_Sendrecv(&turn, 1, MPI_INT, other, tag, &got, 1, MPI_INT, other, tag, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
      require(got == turn, "threads");
    }
  };
  row.measure(2 * turns, [&] {
    const std::jthread second(converse, 1);
    converse(0);
  });
}

void add_sized(const std::string& name, int size, double goal, void (*body)(Row&, int)) {
  add_row(name + ", " + size_name(size), goal, [=](Row& row) { body(row, size); });
}

}  // namespace

void add_message_rows() {
  for (const int size : {8, kib, 32 * kib, mib, 16 * mib}) {
    add_sized("messages/latency", size, size < mib ? 0.80 : 0.65, latency);
  }
  add_sized("messages/stream of 64", 8, 0.55, stream);
  add_sized("messages/stream of 64", 256 * kib, 0.70, stream);
  add_sized("messages/write, Sendrecv, read", 64 * kib, 1.00, exchange_fresh_data);
  add_row("messages/1,024 receives matched in reverse", 0.10, match_in_reverse);

  add_row("matching/Sendrecv with wildcards", 1.05, trade_with_wildcards);
  add_row("matching/10,000 unexpected messages", 1.05, [](Row& row) { match_unexpected(row, 0); });
  add_row("matching/the same, from any source", 1.05,
          [](Row& row) { match_unexpected(row, MPI_ANY_SOURCE); });
  add_sized("threads/one thread: latency", 8, 1.05, latency);
  add_sized("threads/one thread: stream of 64", 8, 1.05, stream);
  add_row("threads/two threads: Sendrecv", 1.05, converse_in_threads);

  for (int size = 32; size <= mib; size *= 2) {
    add_sized("sweep/latency", size, 1.05, latency);
    add_sized("sweep/stream of 64", size, 1.05, stream);
    add_sized("sweep/write, Sendrecv, read", size, 1.05, exchange_fresh_data);
  }
}

}  // namespace bench
