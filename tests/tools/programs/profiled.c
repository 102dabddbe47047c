/* Intercepts a few calls as a profiler does, and prints how often each was made. The library's own
 * work, in the collectives and in MPI_Finalize, must not be counted. */
#include <mpi.h>
#include <stdio.h>

/* Otherwise the build would hide these from the library, which could then never be seen calling
 * them. */
#define EXPORTED __attribute__((visibility("default")))

static int sends;
static int barriers;
static int level_seen;

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  ++sends;
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Pcontrol(int level, ...) {
  level_seen = level;
  return PMPI_Pcontrol(level);
}

int main(void) {
  int rank = 0;
  int value = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    value = 42;
    MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(2, "ignored");
  MPI_Finalize();
  printf("rank %d: sum %d, sends %d, barriers %d, level %d\n", rank, value, sends, barriers,
         level_seen);
  return 0;
}
