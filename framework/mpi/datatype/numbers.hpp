// The kinds of number that predefined types hold and C++ lacks, and reading and writing numbers.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace weft {

using Int128 = __int128_t;
using Unsigned128 = __uint128_t;

/// IEEE binary128, for MPI_REAL16.
#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif

/// At any byte offset, aligned or not.
template <class Number>
Number load_number(const void* array, std::size_t offset) {
  Number value;
  std::memcpy(&value, static_cast<const char*>(array) + offset, sizeof value);
  return value;
}

template <class Number>
void store_number(void* array, std::size_t offset, Number value) {
  char* place = static_cast<char*>(array) + offset;
  std::memcpy(place, &value, sizeof value);
  // An x87 number fills ten of its bytes. Clearing the rest keeps results equal bit for bit.
  if constexpr (std::is_same_v<Number, long double> &&
                std::numeric_limits<long double>::digits == 64) {
    std::memset(place + 10, 0, sizeof value - 10);
  }
}

}  // namespace weft
