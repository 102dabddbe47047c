/* Every rank but the first ends within a few milliseconds, so each is told of deaths as it dies. */
#include "survival.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int rank = rank_in(MPI_COMM_WORLD);
  EXPECT(is_allowed(MPI_Barrier(MPI_COMM_WORLD)));
  if (rank != 0) {
    usleep(300 * rank);
    _exit(1);
  }
  puts("survived");
  return MPI_Finalize();
}
