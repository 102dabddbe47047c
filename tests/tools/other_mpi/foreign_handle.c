/* Gives MPI_Barrier its argument as a communicator: a number, or the address of a symbol. It has no
 * header, so that it can be linked with any ABI. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

/* Where the copy of Open MPI's object lies in a program that was built for it. */
char ompi_mpi_comm_world[512];

int MPI_Init(int* count, char*** words);
int MPI_Barrier(void* communicator);

int main(int count, char** words) {
  MPI_Init(&count, &words);
  void* symbol = dlsym(RTLD_DEFAULT, words[1]);
  return MPI_Barrier(symbol != NULL ? symbol : (void*)strtol(words[1], NULL, 0));
}
