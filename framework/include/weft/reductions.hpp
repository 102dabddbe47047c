// What the predefined operations compute, and the loops that make kernels of them. The core and a
// dt component share these, so that their kernels give the same bits.
#pragma once

#include <weft/dt.h>

#include <cstring>
#include <type_traits>
#include <utility>

namespace weft::reductions {

// An operator takes two numbers, or two vectors of them. Integers wrap round, so sums and products
// are taken of unsigned types. Everything is inlined, even without optimisation, as files that are
// built for different instruction sets must share no code.

/// `Value` is a number or a vector.
template <weft_operation_id Operation, class Value>
[[gnu::always_inline]] inline Value combine(Value left, Value right) {
  if constexpr (Operation == WEFT_OP_SUM) {
    return left + right;
  } else if constexpr (Operation == WEFT_OP_PROD && std::is_integral_v<Value>) {
    return 1U * left * right;  // Narrow types would be promoted to a signed int.
  } else if constexpr (Operation == WEFT_OP_PROD) {
    return left * right;
  } else if constexpr (Operation == WEFT_OP_MIN) {
    return left < right ? left : right;
  } else if constexpr (Operation == WEFT_OP_MAX) {
    return right < left ? left : right;
  } else if constexpr (Operation == WEFT_OP_BAND) {
    return left & right;
  } else if constexpr (Operation == WEFT_OP_BOR) {
    return left | right;
  } else if constexpr (Operation == WEFT_OP_BXOR) {
    return left ^ right;
  } else {
    const Value zero{};
    const Value left_true = left != zero ? zero + 1 : zero;
    const Value right_true = right != zero ? zero + 1 : zero;
    constexpr weft_operation_id bitwise = Operation == WEFT_OP_LAND  ? WEFT_OP_BAND
                                          : Operation == WEFT_OP_LOR ? WEFT_OP_BOR
                                                                     : WEFT_OP_BXOR;
    return combine<bitwise>(left_true, right_true);
  }
}

/// `Width` bytes of numbers.
template <class Number, std::size_t Width>
struct VectorOf {
  using Type [[gnu::vector_size(Width)]] = Number;
};

/// The vectors hold real and imaginary parts in turn.
template <class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector complex_product(Vector left, Vector right,
                                                     std::index_sequence<Lane...> /*lanes*/) {
  const Vector straight = __builtin_shufflevector(left, left, (Lane & ~1U)...) * right;
  const Vector crossed = __builtin_shufflevector(left, left, (Lane | 1U)...) *
                         __builtin_shufflevector(right, right, (Lane ^ 1U)...);
  return __builtin_shufflevector(straight - crossed, straight + crossed,
                                 (Lane + Lane % 2 * sizeof...(Lane))...);
}

/// Combines the `Value`s at one byte offset of a kernel's arrays.
template <weft_operation_id Operation, bool Complex, class Value>
[[gnu::always_inline]] inline void combine_at(const void* left, const void* right, void* out,
                                              std::size_t offset) {
  Value first;
  Value second;
  std::memcpy(&first, static_cast<const char*>(left) + offset, sizeof first);
  std::memcpy(&second, static_cast<const char*>(right) + offset, sizeof second);
  Value result;
  if constexpr (Complex && Operation == WEFT_OP_PROD) {
    result =
        complex_product(first, second, std::make_index_sequence<sizeof first / sizeof first[0]>{});
  } else {
    result = combine<Operation>(first, second);
  }
  std::memcpy(static_cast<char*>(out) + offset, &result, sizeof result);
}

/// A weft_kernel that works on `Width` bytes at a time. A complex element is two numbers.
template <weft_operation_id Operation, class Number, std::size_t Width, bool Complex = false>
void vector_kernel(const void* left, const void* right, void* out, std::size_t count) {
  using Vector = typename VectorOf<Number, Width>::Type;
  using Element =
      std::conditional_t<Complex, typename VectorOf<Number, 2 * sizeof(Number)>::Type, Number>;
  const std::size_t size = count * sizeof(Element);
  std::size_t done = 0;
  for (; done + 2 * Width <= size; done += 2 * Width) {
    combine_at<Operation, Complex, Vector>(left, right, out, done);
    combine_at<Operation, Complex, Vector>(left, right, out, done + Width);
  }
#pragma GCC unroll 1
  for (; done + 16 <= size; done += 16) {
    combine_at<Operation, Complex, typename VectorOf<Number, 16>::Type>(left, right, out, done);
  }
#pragma GCC unroll 1
  for (std::size_t rest = size % 16 / sizeof(Element); rest > 0; --rest) {
    combine_at<Operation, Complex, Element>(left, right, out, size - rest * sizeof(Element));
  }
}

template <class Real, std::size_t Width>
weft_kernel complex_kernel(weft_operation_id operation) {
  if (operation == WEFT_OP_SUM) {
    return vector_kernel<WEFT_OP_SUM, Real, Width, true>;
  }
  return operation == WEFT_OP_PROD ? vector_kernel<WEFT_OP_PROD, Real, Width, true> : nullptr;
}

/// The kernels of one integer type, by a template that makes a kernel of an operation and a type.
template <class Kernels, class Signed, class Unsigned>
weft_kernel integer_kernel(weft_operation_id operation, bool is_signed) {
  switch (operation) {
    case WEFT_OP_SUM:
      return Kernels::template of<WEFT_OP_SUM, Unsigned>;
    case WEFT_OP_PROD:
      return Kernels::template of<WEFT_OP_PROD, Unsigned>;
    // NOLINTBEGIN(misc-redundant-expression): clang-tidy overlooks the template arguments.
    case WEFT_OP_MIN:
      return is_signed ? Kernels::template of<WEFT_OP_MIN, Signed>
                       : Kernels::template of<WEFT_OP_MIN, Unsigned>;
    case WEFT_OP_MAX:
      return is_signed ? Kernels::template of<WEFT_OP_MAX, Signed>
                       : Kernels::template of<WEFT_OP_MAX, Unsigned>;
    // NOLINTEND(misc-redundant-expression)
    case WEFT_OP_BAND:
      return Kernels::template of<WEFT_OP_BAND, Unsigned>;
    case WEFT_OP_BOR:
      return Kernels::template of<WEFT_OP_BOR, Unsigned>;
    case WEFT_OP_BXOR:
      return Kernels::template of<WEFT_OP_BXOR, Unsigned>;
    case WEFT_OP_LAND:
      return Kernels::template of<WEFT_OP_LAND, Unsigned>;
    case WEFT_OP_LOR:
      return Kernels::template of<WEFT_OP_LOR, Unsigned>;
    case WEFT_OP_LXOR:
      return Kernels::template of<WEFT_OP_LXOR, Unsigned>;
    default:
      return nullptr;
  }
}

template <class Kernels, class Real>
weft_kernel real_kernel(weft_operation_id operation) {
  switch (operation) {
    case WEFT_OP_SUM:
      return Kernels::template of<WEFT_OP_SUM, Real>;
    case WEFT_OP_PROD:
      return Kernels::template of<WEFT_OP_PROD, Real>;
    case WEFT_OP_MIN:
      return Kernels::template of<WEFT_OP_MIN, Real>;
    case WEFT_OP_MAX:
      return Kernels::template of<WEFT_OP_MAX, Real>;
    default:
      return nullptr;
  }
}

template <std::size_t Width>
struct VectorKernels {
  template <weft_operation_id Operation, class Number>
  static constexpr weft_kernel of = vector_kernel<Operation, Number, Width>;
};

/// A kernel that works on `Width` bytes at a time, or null.
template <std::size_t Width>
weft_kernel find_vector_kernel(weft_operation_id operation, weft_dt_number number) {
  using Kernels = VectorKernels<Width>;
  const bool is_signed = number <= WEFT_DT_INT64;
  switch (number) {
    case WEFT_DT_INT8:
    case WEFT_DT_UINT8:
      return integer_kernel<Kernels, int8_t, uint8_t>(operation, is_signed);
    case WEFT_DT_INT16:
    case WEFT_DT_UINT16:
      return integer_kernel<Kernels, int16_t, uint16_t>(operation, is_signed);
    case WEFT_DT_INT32:
    case WEFT_DT_UINT32:
      return integer_kernel<Kernels, int32_t, uint32_t>(operation, is_signed);
    case WEFT_DT_INT64:
    case WEFT_DT_UINT64:
      return integer_kernel<Kernels, int64_t, uint64_t>(operation, is_signed);
    case WEFT_DT_FLOAT:
      return real_kernel<Kernels, float>(operation);
    case WEFT_DT_DOUBLE:
      return real_kernel<Kernels, double>(operation);
    case WEFT_DT_FLOAT_COMPLEX:
      return complex_kernel<float, Width>(operation);
    case WEFT_DT_DOUBLE_COMPLEX:
      return complex_kernel<double, Width>(operation);
    default:
      return nullptr;
  }
}

}  // namespace weft::reductions
