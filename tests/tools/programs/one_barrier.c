/* Meets the other ranks once, and says so. With arguments, rank 0 first runs that command. */
#include <mpi.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_command(char** words) {
  int status = 1;
  const pid_t child = fork();
  if (child == 0) {
    execv(words[0], words);
    _exit(127);
  }
  return child < 0 || waitpid(child, &status, 0) != child || status != 0;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int failed = rank == 0 && argc > 1 && run_command(argv + 1);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("rank %d of %d\n", rank, size);
  fflush(stdout);
  MPI_Finalize();
  return failed;
}
