/* The C side of used.f90. */
#include <mpi.h>

MPI_Fint duplicate_in_c(MPI_Fint comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_Comm_f2c(comm), &copy);
  return MPI_Comm_c2f(copy);
}
