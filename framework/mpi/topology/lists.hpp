// The caller's arrays whose length is another argument.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <span>
#include <weft/error.hpp>

namespace weft {

/// Fails with MPI_ERR_ARG if the length is negative, or the array is null and not empty.
template <class T>
std::span<T> checked_list(T* values, std::int64_t length, const char* argument) {
  if (length < 0) {
    fail(MPI_ERR_ARG, "the length given for '{}' is negative ({})", argument, length);
  }
  if (values == nullptr && length > 0) {
    fail(MPI_ERR_ARG, "'{}' is null, but must hold {} values", argument, length);
  }
  return {values, static_cast<std::size_t>(length)};
}

/// Copies as many values as the caller has room for.
inline void copy_list(std::span<const int> values, int* to, int room, const char* argument) {
  const auto filled = checked_list(to, std::min<std::int64_t>(room, values.size()), argument);
  std::copy_n(values.begin(), filled.size(), filled.begin());
}

}  // namespace weft
