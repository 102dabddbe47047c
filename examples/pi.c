/* Integrates 4 / (1 + x * x) from 0 to 1 by the midpoint rule, with the steps dealt to the ranks.
 */
#include <mpi.h>
#include <stdio.h>

enum { steps = 1000000 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  int size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  double part = 0;
  for (int step = rank; step < steps; step += size) {
    const double x = (step + 0.5) / steps;
    part += 4 / (1 + x * x) / steps;
  }
  double pi = 0;
  MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("pi is about %.10f\n", pi);
  }
  MPI_Finalize();
  return 0;
}
