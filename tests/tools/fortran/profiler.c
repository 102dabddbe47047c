/* A profiler in C. portable.F90 makes each of these calls once, and leads the binding to others. */
#include <mpi.h>
#include <stdio.h>

static int exchanges, sizes, commits;

int MPI_Sendrecv(const void* sent, int sent_count, MPI_Datatype sent_type, int target, int sent_tag,
                 void* got, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                 MPI_Status* status) {
  ++exchanges;
  return PMPI_Sendrecv(sent, sent_count, sent_type, target, sent_tag, got, count, type, source, tag,
                       comm, status);
}

int MPI_Comm_size(MPI_Comm comm, int* size) {
  ++sizes;
  return PMPI_Comm_size(comm, size);
}

int MPI_Type_commit(MPI_Datatype* type) {
  ++commits;
  return PMPI_Type_commit(type);
}

__attribute__((destructor)) static void report(void) {
  printf("saw %d %d %d\n", exchanges, sizes, commits);
}
