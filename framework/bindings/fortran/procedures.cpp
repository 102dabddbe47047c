// What only Fortran has: the common blocks, the predefined callbacks, and a few procedures.

#include "fortran/arguments.hpp"

#define WEFT_ALIAS(name, original) \
  [[gnu::alias(#original)]] decltype(original) name  // NOLINT(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {

alignas(32) FirstSentinels mpipriv1_;
alignas(32) SecondSentinels mpipriv2_;
alignas(16) TextSentinels mpiprivc_;
alignas(16) int mpifcmb5_;
alignas(16) int mpifcmb9_;
alignas(16) int mpifcmba_;

#ifdef WEFT_MPICH_ABI
extern MPI_Fint* MPI_F_STATUS_IGNORE;
extern MPI_Fint* MPI_F_STATUSES_IGNORE;
#else
MPI_Fint* MPI_F_STATUS_IGNORE = nullptr;
MPI_Fint* MPI_F_STATUSES_IGNORE = nullptr;
MPI_F08_status* MPI_F08_STATUS_IGNORE = &mpipriv1_.status_ignore;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
#endif

[[gnu::constructor]] static void show_sentinels_to_c() {
  MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv1_.status_ignore);
  MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv2_.statuses_ignore);
}

void mpi_comm_dup_fn_(int* /*owner*/, int* /*keyval*/, void* /*state*/, const MPI_Aint* value,
                      MPI_Aint* copy, int* wanted, int* ierror) {
  *copy = *value;
  *wanted = 1;
  *ierror = MPI_SUCCESS;
}
WEFT_ALIAS(mpi_type_dup_fn_, mpi_comm_dup_fn_);
WEFT_ALIAS(mpi_win_dup_fn_, mpi_comm_dup_fn_);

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
WEFT_ALIAS(mpi_comm_null_copy_fn_, mpi_null_copy_fn_);
WEFT_ALIAS(mpi_type_null_copy_fn_, mpi_null_copy_fn_);
WEFT_ALIAS(mpi_win_null_copy_fn_, mpi_null_copy_fn_);

void mpi_null_delete_fn_(int* /*owner*/, int* /*keyval*/, void* /*value*/, void* /*state*/,
                         int* ierror) {
  *ierror = MPI_SUCCESS;
}
WEFT_ALIAS(mpi_comm_null_delete_fn_, mpi_null_delete_fn_);
WEFT_ALIAS(mpi_type_null_delete_fn_, mpi_null_delete_fn_);
WEFT_ALIAS(mpi_win_null_delete_fn_, mpi_null_delete_fn_);

/// Only its address is used.
void mpi_conversion_fn_null_() {}
WEFT_ALIAS(mpi_conversion_fn_null_c_, mpi_conversion_fn_null_);

/// The call alone does the work: the compiler must assume that it changes the buffer.
void mpi_f_sync_reg_(void* /*buffer*/) {}

void mpi_status_f2f08_(const MPI_Status* from, MPI_Status* to, int* ierror) {
  *to = *from;
  weft::fortran::give(ierror, MPI_SUCCESS);
}
WEFT_ALIAS(mpi_status_f082f_, mpi_status_f2f08_);
}
