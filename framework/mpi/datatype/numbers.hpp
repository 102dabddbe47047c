// The kinds of number that predefined types hold and C++ lacks, and reading and writing numbers.
#pragma once

#include <cmath>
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

/// IEEE binary16, for MPI_REAL2. A sum or a product that is taken as a float and then rounded
/// again is still correctly rounded.
class Half {
 public:
  Half() = default;
  Half(float value) : bits_(std::signbit(value) ? sign : 0) {
    const float magnitude = std::fabs(value);
    if (std::isnan(value)) {
      bits_ |= infinity | implicit_one >> 1;
    } else if (magnitude >= 65520.0F) {
      bits_ |= infinity;
    } else {
      // A significand that rounds up carries into the exponent.
      const int exponent = magnitude < 0x1p-14F ? -14 : std::ilogb(magnitude);
      const auto significand = std::lrint(std::ldexp(magnitude, 10 - exponent));
      bits_ |= (exponent + 14) * implicit_one + significand;
    }
  }

  operator float() const {
    const int exponent = (bits_ & infinity) / implicit_one;
    const int fraction = bits_ % implicit_one;
    float magnitude = fraction != 0 ? NAN : INFINITY;
    if (exponent == 0) {
      magnitude = std::ldexp(static_cast<float>(fraction), -24);
    } else if ((bits_ & infinity) != infinity) {
      magnitude = std::ldexp(static_cast<float>(implicit_one + fraction), exponent - 25);
    }
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr int sign = 0x8000;
  static constexpr int infinity = 0x7C00;
  static constexpr int implicit_one = 0x400;

  std::uint16_t bits_;
};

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
