/* A program that is not linked with MPI and opens the library with RTLD_LOCAL, as Python and Julia
 * do. It leaves its folder before MPI starts, and prints the sum of the ranks. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define CALL(function) ((__typeof__(&(function)))dlsym(library, #function))

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL || chdir("/") != 0) {
    return 1;
  }
  int rank = 0;
  int sum = 0;
  CALL(MPI_Init)(NULL, NULL);
  CALL(MPI_Comm_rank)(MPI_COMM_WORLD, &rank);
  CALL(MPI_Allreduce)(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("sum %d\n", sum);
  CALL(MPI_Finalize)();
  return dlclose(library);
}
