/* Collectives for tests of whole jobs. The argument says which:
 *   steps     2,000 each of three kinds; prints the CPU seconds that this rank spent on them
 *   late      rank 0 is a second late for a barrier; the others print their CPU seconds
 *   mismatch  rank 0 calls a barrier where the others call an allreduce
 *   absent    the last rank waits for a message while the others call an allreduce
 *   shorter   the last rank takes a broadcast of a megabyte for one of a byte
 *   longer    the other way round */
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
  } else if (strcmp(mode, "absent") == 0 && rank == size - 1) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (strcmp(mode, "absent") == 0 || (strcmp(mode, "mismatch") == 0 && rank != 0)) {
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  } else if (strcmp(mode, "shorter") == 0 || strcmp(mode, "longer") == 0) {
    static char data[1 << 20];
    const int is_short = (rank == size - 1) == (mode[0] == 's');
    MPI_Bcast(data, is_short ? 1 : sizeof data, MPI_CHAR, 0, MPI_COMM_WORLD);
  } else {
    sleep(strcmp(mode, "late") == 0 && rank == 0 ? 1 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("%f\n", cpu_seconds() - before);
  MPI_Finalize();
  return status;
}
