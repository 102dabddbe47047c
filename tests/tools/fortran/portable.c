/* The C side of portable.F90. */
#include <mpi.h>

int tag_in_c(const MPI_Fint* given) {
  MPI_Status status;
  return MPI_Status_f2c(given, &status) == MPI_SUCCESS ? status.MPI_TAG : -1;
}

void wait_in_c(MPI_Fint* number) {
  MPI_Request request = MPI_Request_f2c(*number);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  *number = MPI_Request_c2f(request);
}
