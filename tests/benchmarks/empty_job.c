/* The least that a job can do: start, meet, end. With an argument, the other ranks wait that many
 * seconds for rank 0, and rank 1 prints its resident kibibytes and the share of a core it used. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long resident_kibibytes(void) {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  if (file == NULL || fscanf(file, "%*d %ld", &pages) != 1) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1) {
    const double seconds = atof(argv[1]);
    const clock_t start = clock();
    if (rank == 0) {
      usleep(1e6 * seconds);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
      printf("idle: %ld %f\n", resident_kibibytes(),
             (double)(clock() - start) / CLOCKS_PER_SEC / seconds);
    }
  }
  MPI_Finalize();
  return 0;
}
