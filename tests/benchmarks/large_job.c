/* One round of a ring or an all-to-all. Prints the ranks' mean resident kibibytes, and their mean
 * proportional kibibytes, in which a shared page counts once among its users. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int farthest = strcmp(argv[1], "ring") == 0 ? 1 : size - 1;
  for (int distance = 1; distance <= farthest; ++distance) {
    const int source = (rank + size - distance) % size;
    int value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + distance) % size, 0, source, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    if (value != source) {
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);

  long memory[2];
  FILE* file = fopen("/proc/self/smaps_rollup", "r");
  if (file == NULL || fscanf(file, "%*[^\n] Rss: %ld kB Pss: %ld", &memory[0], &memory[1]) != 2) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  fclose(file);
  MPI_Allreduce(MPI_IN_PLACE, memory, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%ld %ld\n", memory[0] / size, memory[1] / size);
  }
  return MPI_Finalize();
}
