/* Keeps one persistent barrier, makes and frees as many as argv[1] says, and starts the first and a
 * last one: together if argv[2] is given, and otherwise in turn. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Request requests[2];
  MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  for (long left = strtol(argv[1], NULL, 10); left > 0; --left) {
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Request_free(&requests[1]);
  }
  MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  for (int index = 0; index < 2; ++index) {
    MPI_Start(&requests[index]);
    if (argc == 2) {
      MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    }
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  MPI_Finalize();
  return 0;
}
