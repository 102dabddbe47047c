// MPI_IN_PLACE and its like, which in Fortran are variables, as C's. Only their addresses matter,
// which the generated family.hpp knows.
#pragma once

#include <mpi.h>

#include "family.hpp"

namespace weft::fortran {

inline void* buffer_in(void* buffer) {
  return sentinel::is_bottom(buffer)     ? MPI_BOTTOM
         : sentinel::is_in_place(buffer) ? MPI_IN_PLACE
                                         : buffer;
}

/// For the buffer of buffered sends.
inline void* attached(void* buffer) {
  return sentinel::is_buffer_automatic(buffer) ? MPI_BUFFER_AUTOMATIC : buffer;
}

inline MPI_Status* status_in(int* status) {
  const bool ignored = sentinel::is_status_ignore(status) || sentinel::is_statuses_ignore(status);
  return ignored ? MPI_STATUS_IGNORE : reinterpret_cast<MPI_Status*>(status);
}

inline int* weights_in(int* weights) {
  return sentinel::is_unweighted(weights)      ? MPI_UNWEIGHTED
         : sentinel::is_weights_empty(weights) ? MPI_WEIGHTS_EMPTY
                                               : weights;
}

inline int* codes_in(int* codes) {
  return sentinel::is_errcodes_ignore(codes) ? MPI_ERRCODES_IGNORE : codes;
}

inline bool means_no_arguments(const char* words) {
  return sentinel::is_argvs_null(words) || sentinel::is_argv_null(words);
}

}  // namespace weft::fortran
