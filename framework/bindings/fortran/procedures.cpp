// What only Fortran has: the predefined callbacks, and a few procedures. Each also serves under the
// other names that generator/fortran_library.py gives it.
#include <cstring>

#include "fortran/arguments.hpp"

#pragma GCC visibility push(default)
extern "C" {

void mpi_comm_dup_fn_(int* /*owner*/, int* /*keyval*/, void* /*state*/, const MPI_Aint* value,
                      MPI_Aint* copy, int* wanted, int* ierror) {
  *copy = *value;
  *wanted = 1;
  *ierror = MPI_SUCCESS;
}

void mpi_dup_fn_(int* /*owner*/, int* /*keyval*/, void* /*state*/, const int* value, int* copy,
                 int* wanted, int* ierror) {
  *copy = *value;
  *wanted = 1;
  *ierror = MPI_SUCCESS;
}

void mpi_null_copy_fn_(int* /*owner*/, int* /*keyval*/, void* /*state*/, void* /*value*/,
                       void* /*copy*/, int* wanted, int* ierror) {
  *wanted = 0;
  *ierror = MPI_SUCCESS;
}

void mpi_null_delete_fn_(int* /*owner*/, int* /*keyval*/, void* /*value*/, void* /*state*/,
                         int* ierror) {
  *ierror = MPI_SUCCESS;
}

/// Only its address is used.
void mpi_conversion_fn_null_() {}

/// The call alone does the work: the compiler must assume that it changes the buffer.
void mpi_f_sync_reg_(void* /*buffer*/) {}

void mpi_status_f2f08_(const int* from, int* to, int* ierror) {
  std::memmove(to, from, sizeof(MPI_Status));
  weft::fortran::give(ierror, MPI_SUCCESS);
}
}
#pragma GCC visibility pop
