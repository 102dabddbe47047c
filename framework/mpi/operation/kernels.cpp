// Portable reduction kernels, and the choice between them and the dt component's.
#include "mpi/operation/kernels.hpp"

#include <bit>
#include <weft/reductions.hpp>

#include "mca/components/loader.hpp"
#include "mpi/datatype/numbers.hpp"
#include "mpi/operation/short_floats.hpp"

namespace weft {
namespace {

/// For numbers that no vector holds. An element has `Parts` of them.
template <weft_operation_id Id, class Number, std::size_t Parts = 1>
void scalar_kernel(const void* left, const void* right, void* out, std::size_t count) {
  for (std::size_t at = 0; at < count * Parts * sizeof(Number); at += sizeof(Number)) {
    store_number(
        out, at,
        reductions::combine<Id>(load_number<Number>(left, at), load_number<Number>(right, at)));
  }
}

struct ScalarKernels {
  template <weft_operation_id Id, class Number>
  static constexpr weft_kernel of = scalar_kernel<Id, Number>;
};

template <class Real>
void complex_product(const void* left, const void* right, void* out, std::size_t count) {
  for (std::size_t at = 0; at < count * 2 * sizeof(Real); at += 2 * sizeof(Real)) {
    const auto a = load_number<Real>(left, at);
    const auto b = load_number<Real>(left, at + sizeof(Real));
    const auto c = load_number<Real>(right, at);
    const auto d = load_number<Real>(right, at + sizeof(Real));
    store_number<Real>(out, at, a * c - b * d);
    store_number<Real>(out, at + sizeof(Real), a * d + b * c);
  }
}

/// Of equal values, the one with the lower index wins.
template <weft_operation_id Id, class Value, class Index>
void location_kernel(const void* left, const void* right, void* out, std::size_t count) {
  struct Pair {
    Value value;
    Index index;
  };
  for (std::size_t at = 0; at < count * sizeof(Pair); at += sizeof(Pair)) {
    const std::size_t index_at = at + offsetof(Pair, index);
    const Pair first{load_number<Value>(left, at), load_number<Index>(left, index_at)};
    const Pair second{load_number<Value>(right, at), load_number<Index>(right, index_at)};
    const bool better =
        Id == WEFT_OP_MINLOC ? first.value < second.value : first.value > second.value;
    const Pair& winner =
        better || (first.value == second.value && first.index < second.index) ? first : second;
    store_number(out, at, winner.value);
    store_number(out, index_at, winner.index);
  }
}

/// MPI_REPLACE or MPI_NO_OP, on a `Value` or on a padded pair of one and an int.
template <weft_operation_id Id, class Value, bool Padded>
void selecting_kernel(const void* left, const void* right, void* out, std::size_t count) {
  const void* chosen = Id == WEFT_OP_REPLACE ? left : right;
  if (chosen == out || count == 0) {
    return;
  }
  if constexpr (Padded) {
    location_kernel<WEFT_OP_MINLOC, Value, int>(chosen, chosen, out, count);
  } else {
    std::memcpy(out, chosen, count * sizeof(Value));
  }
}

template <class Value, bool Padded = false>
weft_kernel selection_of(weft_operation_id operation) {
  return operation == WEFT_OP_REPLACE ? selecting_kernel<WEFT_OP_REPLACE, Value, Padded>
                                      : selecting_kernel<WEFT_OP_NO_OP, Value, Padded>;
}

weft_kernel dense_selection(weft_operation_id operation, Count size) {
  const weft_kernel by_size[] = {
      selection_of<char[1]>(operation),  selection_of<char[2]>(operation),
      selection_of<char[4]>(operation),  selection_of<char[8]>(operation),
      selection_of<char[16]>(operation), selection_of<char[32]>(operation)};
  return by_size[std::countr_zero(static_cast<unsigned>(size))];
}

template <class Value, class Index>
weft_kernel pair_kernel(weft_operation_id operation) {
  switch (operation) {
    case WEFT_OP_MINLOC:
      return location_kernel<WEFT_OP_MINLOC, Value, Index>;
    case WEFT_OP_MAXLOC:
      return location_kernel<WEFT_OP_MAXLOC, Value, Index>;
    default:
      return selection_of<Value, true>(operation);
  }
}

weft_kernel pair_kernel(weft_operation_id operation, const PredefinedType& pair) {
  if (pair.index == MPI_REAL) {
    return pair_kernel<float, float>(operation);
  }
  if (pair.index == MPI_DOUBLE_PRECISION) {
    return pair_kernel<double, double>(operation);
  }
  return pair.value == MPI_FLOAT         ? pair_kernel<float, int>(operation)
         : pair.value == MPI_DOUBLE      ? pair_kernel<double, int>(operation)
         : pair.value == MPI_LONG_DOUBLE ? pair_kernel<long double, int>(operation)
         : pair.value == MPI_LONG        ? pair_kernel<long, int>(operation)
         : pair.value == MPI_SHORT       ? pair_kernel<short, int>(operation)
                                         : pair_kernel<int, int>(operation);
}

template <class Real>
weft_kernel floating_kernel(weft_operation_id operation, TypeFamily family) {
  if (family == TypeFamily::real) {
    return reductions::real_kernel<ScalarKernels, Real>(operation);
  }
  return operation == WEFT_OP_SUM ? scalar_kernel<WEFT_OP_SUM, Real, 2> : complex_product<Real>;
}

weft_dt_number number_of(const PredefinedType& row) {
  if (row.encoding == Encoding::ieee && row.family == TypeFamily::real) {
    return row.size == 4 ? WEFT_DT_FLOAT : row.size == 8 ? WEFT_DT_DOUBLE : WEFT_DT_OTHER;
  }
  if (row.encoding == Encoding::ieee && row.family == TypeFamily::complex) {
    return row.size == 8    ? WEFT_DT_FLOAT_COMPLEX
           : row.size == 16 ? WEFT_DT_DOUBLE_COMPLEX
                            : WEFT_DT_OTHER;
  }
  if (row.encoding == Encoding::extended || row.encoding == Encoding::bfloat || row.size > 8) {
    return WEFT_DT_OTHER;
  }
  const int narrowest = row.encoding == Encoding::signed_integer ? WEFT_DT_INT8 : WEFT_DT_UINT8;
  return static_cast<weft_dt_number>(narrowest + std::countr_zero(static_cast<unsigned>(row.size)));
}

weft_kernel portable_kernel(weft_operation_id operation, const PredefinedType& row) {
  if (const weft_dt_number number = number_of(row); number != WEFT_DT_OTHER) {
    return reductions::find_vector_kernel<16>(operation, number);
  }
  if (row.encoding == Encoding::extended) {
    return floating_kernel<long double>(operation, row.family);
  }
  if (row.encoding == Encoding::ieee || row.encoding == Encoding::bfloat) {
    return row.size <= 4 ? short_float_kernel(operation, row)
                         : floating_kernel<Quad>(operation, row.family);
  }
  return reductions::integer_kernel<ScalarKernels, Int128, Unsigned128>(operation, true);
}

}  // namespace

weft_kernel choose_kernel(weft_operation_id operation, const Datatype& element) {
  const PredefinedType& row = *element.predefined;
  if (operation >= WEFT_OP_REPLACE && element.dense != 0) {
    return dense_selection(operation, element.size);
  }
  if (row.family == TypeFamily::pair) {
    return pair_kernel(operation, row);
  }
  const weft_dt* component = nullptr;
  try {
    component = find_dt_component();
  } catch (const Shortage&) {
    // Other ranks count on this reduction, and the portable kernel gives the same result.
  }
  if (component != nullptr && component->kernel != nullptr) {
    if (const weft_kernel kernel = component->kernel(operation, number_of(row))) {
      return kernel;
    }
  }
  return portable_kernel(operation, row);
}

}  // namespace weft
