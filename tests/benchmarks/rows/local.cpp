// Rows of calls that involve no other rank. Both ranks make them at once.
#include <cstring>

#include "buffers.hpp"

namespace bench {
namespace {

void send_to_self(Row& row, int bytes) {
  const int me = rank();
  const Words out = words_of(me, words_in(bytes));
  Words in(out.size());
  row.measure(1, [&] {
    MPI_Sendrecv(out.data(), bytes, MPI_BYTE, me, 0, in.data(), bytes, MPI_BYTE, me, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  require(in == out, "a message to oneself");
}

void ask_rank_and_size(Row& row) {
  int me = -1;
  int size = 0;
  row.measure(1, [&] {
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Type_size(MPI_DOUBLE, &size);
  });
  int sum = 0;
  MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(sum == 1 && size == sizeof(double), "rank and size");
}

void allocate_fill_free(Row& row, int bytes) {
  row.measure(1, [&] {
    char* block = nullptr;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block);
    std::memset(block, 1, bytes);
    benchmark::ClobberMemory();
    require(block[0] == 1 && block[bytes - 1] == 1, "allocated memory");
    MPI_Free_mem(block);
  });
}

}  // namespace

void add_local_rows() {
  Series{"local", "self", "`Sendrecv` to oneself", send_to_self}.at(8).at(64 * kib);
  add_row("local/rank_and_size", usual_bar, "`Comm_rank` and `Type_size`", ask_rank_and_size);
  Series{"local", "alloc_mem", "allocate, fill, free", allocate_fill_free}.at(256).at(mib);
}

}  // namespace bench
