// For the few tests that `mpi_check` gets in the way of.
#pragma once

#include "support/world.hpp"

namespace weft::test {

inline bool is_checked() {
  int provided = 0;
  int index = 0;
  int count = 0;
  int value = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
  OK(MPI_T_cvar_get_index("mpi_check", &index));
  OK(MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count));
  OK(MPI_T_cvar_read(handle, &value));
  OK(MPI_T_cvar_handle_free(&handle));
  OK(MPI_T_finalize());
  return value != 0;
}

}  // namespace weft::test
