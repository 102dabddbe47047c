// Rows of barriers and of the collectives that move data. A size is that of one rank's block.
#include <chrono>
#include <thread>

#include "buffers.hpp"

namespace bench {
namespace {

/// No rank may leave a barrier before the last has entered it. All ranks read the same clock.
template <class Barrier>
void measure_barrier(Row& row, Barrier barrier) {
  row.measure(1, barrier);
  const auto now = [] { return long{std::chrono::steady_clock::now().time_since_epoch().count()}; };
  std::this_thread::sleep_for(std::chrono::milliseconds(rank()));
  long entered = now();
  barrier();
  const long left = now();
  MPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
  require(entered <= left, "barrier");
}

void nonblocking_barrier() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void broadcast(Row& row, int bytes) {
  Words data = words_of(rank(), words_in(bytes));
  row.measure(1, [&] { MPI_Bcast(data.data(), bytes, MPI_BYTE, 0, MPI_COMM_WORLD); });
  require(data == words_of(0, data.size()), "broadcast");
}

void broadcast_fresh(Row& row, int bytes) {
  const bool root = rank() == 0;
  Words data(words_in(bytes));
  long step = 0;
  row.measure(1, [&] {
    ++step;
    if (root) {
      write_fresh(data, step);
    }
    MPI_Bcast(data.data(), bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    read_fresh(data, step);
  });
}

/// A block to send to each rank, and room for one from each.
struct Blocks {
  explicit Blocks(int bytes)
      : count(words_in(bytes)),
        out(words_of(rank(), count * ranks())),
        in(out.size()),
        counts(ranks(), count),
        places(ranks()) {
    std::exclusive_scan(counts.begin(), counts.end(), places.begin(), 0);
  }

  /// The block received at `place` should be block `sent` of rank `sender`.
  void check_one(int place, int sender, int sent) const {
    const Words theirs = words_of(sender, out.size());
    require(std::equal(&in[place * count], &in[place * count] + count, &theirs[sent * count]),
            "a collective's block");
  }

  /// Every rank's block `sent` should have come, in the order of the ranks.
  void check_all(int sent) const {
    for (int sender = 0; sender < ranks(); ++sender) {
      check_one(sender, sender, sent);
    }
  }

  int count;
  Words out;
  Words in;
  std::vector<int> counts;
  std::vector<int> places;
};

void alltoall(Row& row, int bytes) {
  Blocks blocks(bytes);
  row.measure(1, [&] {
    MPI_Alltoall(blocks.out.data(), bytes, MPI_BYTE, blocks.in.data(), bytes, MPI_BYTE,
                 MPI_COMM_WORLD);
  });
  blocks.check_all(rank());
}

void alltoall_fresh(Row& row, int bytes) {
  Blocks blocks(bytes);
  long step = 0;
  row.measure(1, [&] {
    write_fresh(blocks.out, ++step);
    MPI_Alltoall(blocks.out.data(), bytes, MPI_BYTE, blocks.in.data(), bytes, MPI_BYTE,
                 MPI_COMM_WORLD);
    read_fresh(blocks.in, step);
  });
}

void alltoallv(Row& row, int bytes) {
  Blocks blocks(bytes);
  row.measure(1, [&] {
    MPI_Alltoallv(blocks.out.data(), blocks.counts.data(), blocks.places.data(), MPI_LONG,
                  blocks.in.data(), blocks.counts.data(), blocks.places.data(), MPI_LONG,
                  MPI_COMM_WORLD);
  });
  blocks.check_all(rank());
}

void allgatherv(Row& row, int bytes) {
  Blocks blocks(bytes);
  row.measure(1, [&] {
    MPI_Allgatherv(blocks.out.data(), blocks.count, MPI_LONG, blocks.in.data(),
                   blocks.counts.data(), blocks.places.data(), MPI_LONG, MPI_COMM_WORLD);
  });
  blocks.check_all(0);
}

void gather(Row& row, int bytes) {
  Blocks blocks(bytes);
  row.measure(1, [&] {
    MPI_Gather(blocks.out.data(), bytes, MPI_BYTE, blocks.in.data(), bytes, MPI_BYTE, 0,
               MPI_COMM_WORLD);
  });
  if (rank() == 0) {
    blocks.check_all(0);
  }
}

void scatter(Row& row, int bytes) {
  Blocks blocks(bytes);
  row.measure(1, [&] {
    MPI_Scatter(blocks.out.data(), bytes, MPI_BYTE, blocks.in.data(), bytes, MPI_BYTE, 0,
                MPI_COMM_WORLD);
  });
  blocks.check_one(0, 0, rank());
}

/// In a ring of two, both neighbours are the same rank. Libraries differ on which of its blocks
/// comes first, so the two are alike.
void neighbor_alltoall(Row& row, int bytes) {
  const int size = ranks();
  const int periodic = 1;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
  Blocks blocks(bytes);
  std::copy_n(blocks.out.begin(), blocks.count, blocks.out.begin() + blocks.count);
  row.measure(1, [&] {
    MPI_Neighbor_alltoall(blocks.out.data(), bytes, MPI_BYTE, blocks.in.data(), bytes, MPI_BYTE,
                          ring);
  });
  blocks.check_one(0, (rank() + size - 1) % size, 0);
  blocks.check_one(1, (rank() + 1) % size, 0);
  MPI_Comm_free(&ring);
}

}  // namespace

void add_collective_rows() {
  const char* group = "collectives";
  const char* unchanged = "of unchanged buffers";
  const char* fresh = "data written before and read after";
  add_row("collectives/barrier", 0.75, "`Barrier`",
          [](Row& row) { measure_barrier(row, [] { MPI_Barrier(MPI_COMM_WORLD); }); });
  add_row("collectives/ibarrier", usual_bar, "with its `Wait`",
          [](Row& row) { measure_barrier(row, nonblocking_barrier); });
  Series{group, "bcast", unchanged, broadcast}.at(mib, 0.95);
  Series{group, "fresh_bcast", fresh, broadcast_fresh}.at(8).at(16 * kib).sweep();
  Series{group, "alltoall", unchanged, alltoall}.at(4 * kib, 0.85);
  Series{group, "fresh_alltoall", fresh, alltoall_fresh}.at(mib).sweep();
  Series{group, "alltoallv", unchanged, alltoallv}.at(64).at(64 * kib);
  Series{group, "allgatherv", unchanged, allgatherv}.at(64).at(64 * kib).sweep();
  Series{group, "gather", "to rank 0", gather}.at(8).at(64 * kib);
  Series{group, "scatter", "from rank 0", scatter}.at(64 * kib);
  Series{group, "neighbor_alltoall", "on a periodic line", neighbor_alltoall}.at(kib);
}

}  // namespace bench
