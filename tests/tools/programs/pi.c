/* Integrates 4 / (1 + x^2) from 0 to 1 with ever more intervals, and prints the last result. */
#include <mpi.h>
#include <stdio.h>

int main(int count, char** words) {
  int rank = 0;
  int ranks = 0;
  double pi = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int round = 1; round <= 100; ++round) {
    int intervals = rank == 0 ? 1000 * round : 0;
    MPI_Bcast(&intervals, 1, MPI_INT, 0, MPI_COMM_WORLD);
    double share = 0;
    for (int index = rank; index < intervals; index += ranks) {
      const double x = (index + 0.5) / intervals;
      share += 4 / (1 + x * x) / intervals;
    }
    MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  }
  if (rank == 0) {
    printf("%.15f\n", pi);
  }
  MPI_Finalize();
  return 0;
}
