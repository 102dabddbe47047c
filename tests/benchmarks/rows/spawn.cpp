// The life of a spawned process, for one rank.
#include "row.hpp"

namespace bench {
namespace {

void merge_and_part(MPI_Comm other_side, int high) {
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Intercomm_merge(other_side, high, &merged);
  int count = 1;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, merged);
  require(count == 2, "the merged communicator's size");
  MPI_Comm_free(&merged);
  MPI_Comm_disconnect(&other_side);
}

}  // namespace

void meet_parent(MPI_Comm parent) {
  merge_and_part(parent, 1);
}

void add_spawn_row(char* program) {
  add_row("spawn/spawn_merge", 0.80, "spawn one, merge, allreduce, disconnect",
          [program](Row& row) {
            row.measure(1, [program] {
              MPI_Comm child = MPI_COMM_NULL;
              MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                             MPI_ERRCODES_IGNORE);
              merge_and_part(child, 0);
            });
          });
}

}  // namespace bench
