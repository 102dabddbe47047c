// How far a call reaches into a buffer: the bytes from its start to the end of what is read or
// written. A buffer that the call ignores has a reach of 0.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <limits>

namespace weft::fortran {

/// The reach of a call that may touch any part of its buffer.
inline constexpr MPI_Count unknown_reach = std::numeric_limits<MPI_Count>::max();

/// For `blocks` times `count` items. Arguments that the call will refuse reach nothing.
[[gnu::noinline]] inline MPI_Count reach(MPI_Count count, MPI_Datatype type, MPI_Count blocks = 1) {
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  MPI_Count true_extent = 0;
  if (count <= 0 || blocks <= 0 || type == MPI_DATATYPE_NULL ||
      PMPI_Type_get_extent_c(type, &lower, &extent) != MPI_SUCCESS ||
      PMPI_Type_get_true_extent_c(type, &lower, &true_extent) != MPI_SUCCESS || true_extent == 0) {
    return 0;
  }
  MPI_Count bytes = 0;
  const bool known = lower >= 0 && extent >= 0 && !__builtin_mul_overflow(count, blocks, &count) &&
                     !__builtin_mul_overflow(count - 1, extent, &bytes) &&
                     !__builtin_add_overflow(bytes, lower + true_extent, &bytes);
  return known ? bytes : unknown_reach;
}

/// For blocks that each have a count of their own.
template <class Count>
MPI_Count reach_of_blocks(const Count* counts, int blocks) {
  const bool used = counts != nullptr &&
                    std::any_of(counts, counts + blocks, [](Count count) { return count > 0; });
  return used ? unknown_reach : 0;
}

}  // namespace weft::fortran
