// Collective rows. The "crowded" ones are meant for more ranks than cores.
#include <algorithm>
#include <vector>

#include "row.hpp"

namespace bench {
namespace {

template <class T>
bool all_equal(const std::vector<T>& values, T expected) {
  return std::all_of(values.begin(), values.end(), [&](T value) { return value == expected; });
}

void allreduce(Row& row, int size) {
  const int count = size / sizeof(double);
  const std::vector<double> mine(count, rank() + 1);
  std::vector<double> sums(count);
  row.measure(1, [&] {
    MPI_Allreduce(mine.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  require(all_equal(sums, ranks() * (ranks() + 1) / 2.0), "allreduce");
}

void broadcast(Row& row, int size) {
  std::vector<char> data(size, static_cast<char>(rank() + 1));
  row.measure(1, [&] { MPI_Bcast(data.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD); });
  require(all_equal<char>(data, 1), "broadcast");
}

void alltoall(Row& row, int size) {
  const std::vector<char> out(size * ranks(), static_cast<char>(rank() + 1));
  std::vector<char> in(out.size());
  row.measure(1, [&] {
    MPI_Alltoall(out.data(), size, MPI_BYTE, in.data(), size, MPI_BYTE, MPI_COMM_WORLD);
  });
  for (std::size_t index = 0; index < in.size(); ++index) {
    require(in[index] == static_cast<char>(index / size + 1), "alltoall");
  }
}

void duplicate(Row& row) {
  row.measure(1, [] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
  });
}

/// Every rank passes a block to the next, all at once.
void shift_round_ring(Row& row) {
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  const std::vector<char> out(kib, static_cast<char>(rank()));
  std::vector<char> in(kib, -1);
  row.measure(1, [&] {
    MPI_Sendrecv(out.data(), kib, MPI_BYTE, next, 0, in.data(), kib, MPI_BYTE, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  require(all_equal(in, static_cast<char>(previous)), "ring");
}

}  // namespace

void add_collective_rows() {
  add_row("collectives/barrier", 0.75,
          [](Row& row) { row.measure(1, [] { MPI_Barrier(MPI_COMM_WORLD); }); });
  add_row("collectives/allreduce, 8 B", 0.60, [](Row& row) { allreduce(row, 8); });
  add_row("collectives/allreduce, 1 MiB", 0.80, [](Row& row) { allreduce(row, mib); });
  add_row("collectives/broadcast, 1 MiB", 0.65, [](Row& row) { broadcast(row, mib); });
  add_row("collectives/alltoall, 4 KiB", 0.85, [](Row& row) { alltoall(row, 4 * kib); });
  add_row("collectives/Comm_dup and free", 0.25, duplicate);
  add_row("crowded/allreduce, 8 B", 1.00, [](Row& row) { allreduce(row, 8); });
  add_row("crowded/1 KiB round a ring", 1.00, shift_round_ring);

  for (int size = 64; size <= 256 * kib; size *= 4) {
    add_row("sweep/allreduce, " + size_name(size), 1.05, [=](Row& row) { allreduce(row, size); });
    add_row("sweep/broadcast, " + size_name(size), 1.05, [=](Row& row) { broadcast(row, size); });
    add_row("sweep/alltoall, " + size_name(size), 1.05, [=](Row& row) { alltoall(row, size); });
  }
}

}  // namespace bench
