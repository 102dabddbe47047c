/* Rank 1's first dealings with rank 0 are long messages, for which it has posted receives. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { messages = 8, length = 1 << 18 };

static int values[messages][length];

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Request requests[messages];
  usleep(rank == 0 ? 100000 : 0);
  for (int tag = 0; tag < messages; ++tag) {
    if (rank == 0) {
      values[tag][length - 1] = tag + 1;
      MPI_Isend(values[tag], length, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    } else {
      MPI_Irecv(values[tag], length, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
    }
  }
  MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
  for (int tag = 0; rank == 1 && tag < messages; ++tag) {
    printf("%d", values[tag][length - 1]);
  }
  return MPI_Finalize();
}
