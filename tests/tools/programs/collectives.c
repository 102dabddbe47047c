/* Collectives for tests of whole jobs. The argument says which:
 *   steps     2,000 each of three kinds; prints the CPU seconds that this rank spent on them
 *   late      rank 0 is a second late for a barrier; the others print their CPU seconds
 *   mismatch  rank 0 calls a barrier where the others call an allreduce */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_seconds(void) {
  return (double)clock() / CLOCKS_PER_SEC;
}

static int take_steps(int size) {
  for (int step = 0; step < 2000; ++step) {
    int count = 1;
    int done = 0;
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    while (!done) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (count != size * size) {
      return 1;
    }
  }
  return 0;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int status = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int call = 0; call < 20; ++call) {
    MPI_Barrier(MPI_COMM_WORLD);
  }

  const char* mode = argc > 1 ? argv[1] : "";
  const double before = cpu_seconds();
  if (strcmp(mode, "steps") == 0) {
    status = take_steps(size);
  } else if (strcmp(mode, "mismatch") == 0 && rank != 0) {
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  } else {
    sleep(strcmp(mode, "late") == 0 && rank == 0 ? 1 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("%f\n", cpu_seconds() - before);
  MPI_Finalize();
  return status;
}
