// MPI_IN_PLACE and its like, which in Fortran are variables, as C's. Only their addresses matter,
// of which the generated family.hpp has a list for each.
#pragma once

#include <mpi.h>

#include <tuple>

#include "family.hpp"

namespace weft::fortran {

template <class Address, std::size_t count>
bool is_among([[maybe_unused]] const void* address, const std::array<Address, count>& sentinel) {
  return std::apply(
      [&](auto... each) {
        return (__builtin_expect(address == reinterpret_cast<const void*>(each), 0) || ...);
      },
      sentinel);
}

inline void* buffer_in(void* buffer) {
  return is_among(buffer, sentinel::bottom)     ? MPI_BOTTOM
         : is_among(buffer, sentinel::in_place) ? MPI_IN_PLACE
                                                : buffer;
}

/// For the buffer of buffered sends.
inline void* attached(void* buffer) {
  return is_among(buffer, sentinel::buffer_automatic) ? MPI_BUFFER_AUTOMATIC : buffer;
}

inline MPI_Status* status_in(int* status) {
  return is_among(status, sentinel::status_ignore) || is_among(status, sentinel::statuses_ignore)
             ? MPI_STATUS_IGNORE
             : reinterpret_cast<MPI_Status*>(status);
}

inline int* weights_in(int* weights) {
  return is_among(weights, sentinel::unweighted)      ? MPI_UNWEIGHTED
         : is_among(weights, sentinel::weights_empty) ? MPI_WEIGHTS_EMPTY
                                                      : weights;
}

inline int* codes_in(int* codes) {
  return is_among(codes, sentinel::errcodes_ignore) ? MPI_ERRCODES_IGNORE : codes;
}

inline bool means_no_arguments(const char* words) {
  return is_among(words, sentinel::argvs_null) || is_among(words, sentinel::argv_null);
}

}  // namespace weft::fortran
