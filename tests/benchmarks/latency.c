/* Prints the nanoseconds that 8 bytes take one way between two ranks: a median of short batches. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { batches = 21 };

static int compare(const void* first, const void* second) {
  return (*(const double*)first > *(const double*)second) -
         (*(const double*)first < *(const double*)second);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int messages = 2 * atoi(argv[1]);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double value = 0;
  double times[batches];
  for (int batch = 0; batch < batches; ++batch) {
    const double start = MPI_Wtime();
    for (int step = rank; step < messages + rank; ++step) {
      step % 2 == 0
          ? MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD)
          : MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    times[batch] = (MPI_Wtime() - start) * 1e9 / messages;
  }
  qsort(times, batches, sizeof *times, compare);
  if (rank == 0) {
    printf("%.1f\n", times[batches / 2]);
  }
  return MPI_Finalize();
}
