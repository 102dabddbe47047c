// Collective writes to a file in the working folder, for four ranks.
#include <vector>

#include "row.hpp"

namespace bench {
namespace {

/// The ranks take turns in the file, with `piece` doubles a turn.
void write_in_turns(Row& row, int piece, int pieces) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "benchmark.dat",
                MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_Datatype turns = MPI_DATATYPE_NULL;
  MPI_Type_vector(pieces, piece, piece * ranks(), MPI_DOUBLE, &turns);
  MPI_Type_commit(&turns);
  MPI_File_set_view(file, sizeof(double) * piece * rank(), MPI_DOUBLE, turns, "native",
                    MPI_INFO_NULL);
  const int count = piece * pieces;
  const std::vector<double> out(count, rank() + 1.0);
  row.measure(
      1, [&] { MPI_File_write_at_all(file, 0, out.data(), count, MPI_DOUBLE, MPI_STATUS_IGNORE); });
  std::vector<double> in(count);
  MPI_File_read_at_all(file, 0, in.data(), count, MPI_DOUBLE, MPI_STATUS_IGNORE);
  require(in == out, "collective write");
  MPI_Type_free(&turns);
  MPI_File_close(&file);
}

}  // namespace

void add_file_rows() {
  add_row("files/each writes 256 KiB in interleaved 8 B pieces", 1.00,
          [](Row& row) { write_in_turns(row, 1, 32 * kib); });
  add_row("files/each writes 16 MiB in one piece", 1.00,
          [](Row& row) { write_in_turns(row, 2 * mib, 1); });
}

}  // namespace bench
