// Reductions of 16-bit floats, for which not every compiler has a type. They are computed as
// floats. A float has more than twice their digits, so a sum or a product that is rounded to one
// and then rounded again is still the nearest, with ties to even.
#include "mpi/operation/short_floats.hpp"

#include <bit>
#include <weft/reductions.hpp>

namespace weft {
namespace {

using Floats = reductions::VectorOf<float, 16>::Type;
using Words = reductions::VectorOf<std::uint32_t, 16>::Type;
/// SSE2 compares and converts only signed numbers.
using Magnitudes = reductions::VectorOf<std::int32_t, 16>::Type;

/// Drops each word's lowest bits, and rounds to even. A carry into the exponent is what is wanted.
template <int Dropped, class Vector>
Vector round_off(Vector bits) {
  return (bits + ((1 << (Dropped - 1)) - 1) + (bits >> Dropped & 1)) >> Dropped;
}

// A format widens the lower half of each word to a float, and narrows floats to such halves. It
// narrows only results of its own numbers, so a NaN has its payload in the bits that are kept.

struct Bfloat16 {
  static Floats widen(Words bits) { return std::bit_cast<Floats>(bits << 16); }
  static Words narrow(Floats values) { return round_off<16>(std::bit_cast<Words>(values)); }
};

/// No step makes a subnormal float, so it does not matter whether the program flushes those.
struct Binary16 {
  static constexpr int sign = 0x8000;
  static constexpr int infinity = 0x7C00;
  static constexpr int least_normal = 0x400;
  static constexpr int float_infinity = 0x7F800000;
  /// How many more bits a float's fraction has, and how much larger its exponent's bias is.
  static constexpr int shift = 13;
  static constexpr int bias = (127 - 15) << 23;

  static Floats widen(Words bits) {
    const auto magnitude = std::bit_cast<Magnitudes>(bits & (sign - 1));
    const Floats subnormal = __builtin_convertvector(magnitude, Floats) * 0x1p-24F;
    const Magnitudes other =
        ((magnitude << shift) + bias) | ((magnitude >= infinity) & float_infinity);
    const Magnitudes wide = magnitude < least_normal ? std::bit_cast<Magnitudes>(subnormal) : other;
    return std::bit_cast<Floats>(std::bit_cast<Words>(wide) | (bits & sign) << 16);
  }

  static Words narrow(Floats values) {
    const auto bits = std::bit_cast<Words>(values);
    const auto magnitude = std::bit_cast<Magnitudes>(bits << 1 >> 1);
    // The last place of 0.5 is worth the least subnormal, so the addition rounds as is needed.
    const Magnitudes subnormal =
        std::bit_cast<Magnitudes>(std::bit_cast<Floats>(magnitude) + 0.5F) -
        std::bit_cast<int>(0.5F);
    const Magnitudes normal = round_off<shift>(magnitude - bias);
    const Magnitudes payload = (magnitude > float_infinity) & (magnitude >> shift) & (sign - 1);
    const Magnitudes large = normal < infinity ? normal : payload | infinity;
    const Magnitudes narrowed = normal < least_normal ? subnormal : large;
    return std::bit_cast<Words>(narrowed) | (bits >> 16 & sign);
  }
};

/// Each word holds two real numbers, or the real and the imaginary part of a complex one.
template <weft_operation_id Id, class Format, bool Complex>
[[gnu::always_inline]] inline Words combine_halves(Words left, Words right) {
  const Floats a = Format::widen(left);
  const Floats b = Format::widen(left >> 16);
  const Floats c = Format::widen(right);
  const Floats d = Format::widen(right >> 16);
  if constexpr (Complex && Id == WEFT_OP_PROD) {
    return Format::narrow(a * c - b * d) | Format::narrow(a * d + b * c) << 16;
  } else {
    return Format::narrow(reductions::combine<Id>(a, c)) |
           Format::narrow(reductions::combine<Id>(b, d)) << 16;
  }
}

template <weft_operation_id Id, class Format, bool Complex = false>
void widening_kernel(const void* left, const void* right, void* out, std::size_t count) {
  const auto combine_part = [&](std::size_t offset, std::size_t size) {
    Words first{};
    Words second{};
    std::memcpy(&first, static_cast<const char*>(left) + offset, size);
    std::memcpy(&second, static_cast<const char*>(right) + offset, size);
    const Words result = combine_halves<Id, Format, Complex>(first, second);
    std::memcpy(static_cast<char*>(out) + offset, &result, size);
  };
  const std::size_t size = count * (Complex ? 4 : 2);
  std::size_t done = 0;
  for (; done + sizeof(Words) <= size; done += sizeof(Words)) {
    combine_part(done, sizeof(Words));
  }
  if (done < size) {
    combine_part(done, size % sizeof(Words));
  }
}

struct WideningKernels {
  template <weft_operation_id Id, class Format>
  static constexpr weft_kernel of = widening_kernel<Id, Format>;
};

}  // namespace

weft_kernel short_float_kernel(weft_operation_id operation, const PredefinedType& row) {
  if (row.family == TypeFamily::complex) {
    return operation == WEFT_OP_SUM ? widening_kernel<WEFT_OP_SUM, Binary16, true>
                                    : widening_kernel<WEFT_OP_PROD, Binary16, true>;
  }
  return row.encoding == Encoding::bfloat
             ? reductions::real_kernel<WideningKernels, Bfloat16>(operation)
             : reductions::real_kernel<WideningKernels, Binary16>(operation);
}

}  // namespace weft
