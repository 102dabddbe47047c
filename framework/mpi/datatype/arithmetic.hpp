// Sums and products of sizes and displacements, which refuse to overflow.
#pragma once

#include <mpi.h>

#include <weft/error.hpp>

#include "data/layout.hpp"

namespace weft {

[[noreturn, gnu::cold]] inline void fail_too_large() {
  fail(MPI_ERR_VALUE_TOO_LARGE, "a size or a displacement in bytes does not fit 64 bits");
}

inline Count checked_sum(Count left, Count right) {
  Count result = 0;
  if (__builtin_add_overflow(left, right, &result)) [[unlikely]] {
    fail_too_large();
  }
  return result;
}

inline Count checked_difference(Count left, Count right) {
  Count result = 0;
  if (__builtin_sub_overflow(left, right, &result)) [[unlikely]] {
    fail_too_large();
  }
  return result;
}

inline Count checked_product(Count left, Count right) {
  Count result = 0;
  if (__builtin_mul_overflow(left, right, &result)) [[unlikely]] {
    fail_too_large();
  }
  return result;
}

}  // namespace weft
