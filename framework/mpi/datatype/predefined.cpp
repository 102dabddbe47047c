// The table of predefined datatypes, and their life from the start of MPI to its end.
#include "mpi/datatype/predefined.hpp"

#include <mpi-ext.h>

#include <algorithm>
#include <vector>

#include "mpi/base/leniency.hpp"
#include "mpi/datatype/lifecycle.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

// Sizes of Fortran's types are the defaults of gfortran, flang and Intel's compilers.
#define WEFT_TYPE(handle, family, encoding, size, external_size) \
  { handle, #handle, TypeFamily::family, Encoding::encoding, size, external_size }
#define WEFT_PAIR(handle, value, index) \
  { handle, #handle, TypeFamily::pair, Encoding::ieee, 0, 0, value, index }

const PredefinedType predefined_table[] = {
    WEFT_TYPE(MPI_AINT, integer, signed_integer, sizeof(MPI_Aint), 8),
    WEFT_TYPE(MPI_COUNT, integer, signed_integer, sizeof(MPI_Count), 8),
    WEFT_TYPE(MPI_OFFSET, integer, signed_integer, sizeof(MPI_Offset), 8),
    WEFT_TYPE(MPI_PACKED, text, unsigned_integer, 1, 1),
    WEFT_TYPE(MPI_BYTE, byte, unsigned_integer, 1, 1),
    // The standard leaves MPI_CHAR out of reductions, but programs rely on libraries that do not.
    {MPI_CHAR, "MPI_CHAR", TypeFamily::integer,
     std::is_signed_v<char> ? Encoding::signed_integer : Encoding::unsigned_integer, 1, 1},
    WEFT_TYPE(MPI_WCHAR, text, unsigned_integer, sizeof(wchar_t), 2),
    WEFT_TYPE(MPI_SIGNED_CHAR, integer, signed_integer, 1, 1),
    WEFT_TYPE(MPI_SHORT, integer, signed_integer, sizeof(short), 2),
    WEFT_TYPE(MPI_INT, integer, signed_integer, sizeof(int), 4),
    WEFT_TYPE(MPI_LONG, integer, signed_integer, sizeof(long), 4),
    WEFT_TYPE(MPI_LONG_LONG_INT, integer, signed_integer, sizeof(long long), 8),
    WEFT_TYPE(MPI_UNSIGNED_CHAR, integer, unsigned_integer, 1, 1),
    WEFT_TYPE(MPI_UNSIGNED_SHORT, integer, unsigned_integer, sizeof(short), 2),
    WEFT_TYPE(MPI_UNSIGNED, integer, unsigned_integer, sizeof(int), 4),
    WEFT_TYPE(MPI_UNSIGNED_LONG, integer, unsigned_integer, sizeof(long), 4),
    WEFT_TYPE(MPI_UNSIGNED_LONG_LONG, integer, unsigned_integer, sizeof(long long), 8),
    WEFT_TYPE(MPI_INT8_T, integer, signed_integer, 1, 1),
    WEFT_TYPE(MPI_INT16_T, integer, signed_integer, 2, 2),
    WEFT_TYPE(MPI_INT32_T, integer, signed_integer, 4, 4),
    WEFT_TYPE(MPI_INT64_T, integer, signed_integer, 8, 8),
    WEFT_TYPE(MPI_UINT8_T, integer, unsigned_integer, 1, 1),
    WEFT_TYPE(MPI_UINT16_T, integer, unsigned_integer, 2, 2),
    WEFT_TYPE(MPI_UINT32_T, integer, unsigned_integer, 4, 4),
    WEFT_TYPE(MPI_UINT64_T, integer, unsigned_integer, 8, 8),
    WEFT_TYPE(MPI_FLOAT, real, ieee, 4, 4),
    WEFT_TYPE(MPI_DOUBLE, real, ieee, 8, 8),
    WEFT_TYPE(MPI_LONG_DOUBLE, real, extended, sizeof(long double), 16),
    WEFT_TYPE(MPI_C_BOOL, logical, unsigned_integer, sizeof(bool), 1),
    WEFT_TYPE(MPI_C_FLOAT_COMPLEX, complex, ieee, 8, 8),
    WEFT_TYPE(MPI_C_DOUBLE_COMPLEX, complex, ieee, 16, 16),
    WEFT_TYPE(MPI_C_LONG_DOUBLE_COMPLEX, complex, extended, 2 * sizeof(long double), 32),
    WEFT_TYPE(MPI_CXX_BOOL, logical, unsigned_integer, sizeof(bool), 1),
    WEFT_TYPE(MPI_CXX_FLOAT_COMPLEX, complex, ieee, 8, 8),
    WEFT_TYPE(MPI_CXX_DOUBLE_COMPLEX, complex, ieee, 16, 16),
    WEFT_TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, complex, extended, 2 * sizeof(long double), 32),
    WEFT_TYPE(MPI_CHARACTER, text, unsigned_integer, 1, 1),
    WEFT_TYPE(MPI_LOGICAL, logical, unsigned_integer, 4, 4),
    WEFT_TYPE(MPI_LOGICAL1, logical, unsigned_integer, 1, 1),
    WEFT_TYPE(MPI_LOGICAL2, logical, unsigned_integer, 2, 2),
    WEFT_TYPE(MPI_LOGICAL4, logical, unsigned_integer, 4, 4),
    WEFT_TYPE(MPI_LOGICAL8, logical, unsigned_integer, 8, 8),
    WEFT_TYPE(MPI_LOGICAL16, logical, unsigned_integer, 16, 16),
    WEFT_TYPE(MPI_INTEGER, integer, signed_integer, 4, 4),
    WEFT_TYPE(MPI_INTEGER1, integer, signed_integer, 1, 1),
    WEFT_TYPE(MPI_INTEGER2, integer, signed_integer, 2, 2),
    WEFT_TYPE(MPI_INTEGER4, integer, signed_integer, 4, 4),
    WEFT_TYPE(MPI_INTEGER8, integer, signed_integer, 8, 8),
    WEFT_TYPE(MPI_INTEGER16, integer, signed_integer, 16, 16),
    WEFT_TYPE(MPI_REAL, real, ieee, 4, 4),
    WEFT_TYPE(MPI_DOUBLE_PRECISION, real, ieee, 8, 8),
    WEFT_TYPE(MPI_REAL2, real, ieee, 2, 2),
    WEFT_TYPE(MPI_REAL4, real, ieee, 4, 4),
    WEFT_TYPE(MPI_REAL8, real, ieee, 8, 8),
    WEFT_TYPE(MPI_REAL16, real, ieee, 16, 16),
    WEFT_TYPE(MPI_COMPLEX, complex, ieee, 8, 8),
    WEFT_TYPE(MPI_DOUBLE_COMPLEX, complex, ieee, 16, 16),
    WEFT_TYPE(MPI_COMPLEX4, complex, ieee, 4, 4),
    WEFT_TYPE(MPI_COMPLEX8, complex, ieee, 8, 8),
    WEFT_TYPE(MPI_COMPLEX16, complex, ieee, 16, 16),
    WEFT_TYPE(MPI_COMPLEX32, complex, ieee, 32, 32),
    WEFT_TYPE(MPIX_C_FLOAT16, real, ieee, 2, 2),
    WEFT_TYPE(MPIX_BFLOAT16, real, bfloat, 2, 2),
    WEFT_TYPE(MPIX_C_SHORT_FLOAT_COMPLEX, complex, ieee, 4, 4),
    WEFT_TYPE(MPIX_CXX_SHORT_FLOAT_COMPLEX, complex, ieee, 4, 4),
    WEFT_PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    WEFT_PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    WEFT_PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT),
    WEFT_PAIR(MPI_2INT, MPI_INT, MPI_INT),
    WEFT_PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    WEFT_PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    WEFT_PAIR(MPI_2REAL, MPI_REAL, MPI_REAL),
    WEFT_PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION),
    WEFT_PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER),
};

#undef WEFT_TYPE
#undef WEFT_PAIR

/// Owns the named types, and after them those that MPI_Type_create_f90_* made.
constinit Immortal<std::vector<Ref<Datatype>>> predefined_objects;

template <class... Ids>
constexpr std::uint32_t operation_bits(Ids... ids) {
  return ((1U << ids) | ...);
}

std::uint32_t operations_of(TypeFamily family) {
  constexpr auto arithmetic = operation_bits(WEFT_OP_SUM, WEFT_OP_PROD);
  constexpr auto ordering = operation_bits(WEFT_OP_MIN, WEFT_OP_MAX);
  constexpr auto bitwise = operation_bits(WEFT_OP_BAND, WEFT_OP_BOR, WEFT_OP_BXOR);
  constexpr auto logical = operation_bits(WEFT_OP_LAND, WEFT_OP_LOR, WEFT_OP_LXOR);
  const bool counts_as_integer = family == TypeFamily::byte || family == TypeFamily::text;
  switch (serves_other_abi && counts_as_integer ? TypeFamily::integer : family) {
    case TypeFamily::integer:
      return arithmetic | ordering | bitwise | logical;
    case TypeFamily::real:
      return arithmetic | ordering;
    case TypeFamily::complex:
      return arithmetic;
    case TypeFamily::logical:
      return logical;
    case TypeFamily::byte:
      return bitwise;
    case TypeFamily::pair:
      return operation_bits(WEFT_OP_MINLOC, WEFT_OP_MAXLOC);
    default:
      return 0;
  }
}

/// A named type's id is how far its handle lies beyond the null handle.
std::intptr_t handle_number(MPI_Datatype handle) {
  return reinterpret_cast<std::intptr_t>(handle);
}

}  // namespace

std::span<const PredefinedType> predefined_types() {
  return predefined_table;
}

void predefine(Datatype& type, const PredefinedType& row, MPI_Datatype handle) {
  if (row.family == TypeFamily::pair) {
    const Datatype& value = Datatype::from(row.value);
    const Datatype& index = Datatype::from(row.index);
    const std::span<weft_dt_block> members = type.blocks.allocate(2);
    members[0] = {0, 1, &value};
    members[1] = {std::max(value.size, index.alignment_), 1, &index};
    type.measure();
  } else {
    type.size = type.extent = type.true_extent = row.size;
    type.alignment_ = row.family == TypeFamily::complex ? row.size / 2 : row.size;
    type.basic_count_ = 1;
    type.external_size_ = row.external_size;
    type.dense = 1;
  }
  // A pair with padding needs the dt component, so it is committed on first use.
  type.committed_ = type.dense != 0;
  type.depth_ = 0;
  type.id = static_cast<int>(handle_number(row.handle) - handle_number(MPI_DATATYPE_NULL));
  type.element = handle == row.handle ? &type : &Datatype::from(row.handle);
  type.predefined = &row;
  type.operations = operations_of(row.family) | Datatype::copying_operations;
  type.handle_ = handle;
  type.handle_uses_ = 1;
}

const weft_datatype* predefined_type_with_id(int id) {
  if (id <= 0 || id > 255) {
    return nullptr;
  }
  Datatype* type =
      datatype_handles.find(reinterpret_cast<MPI_Datatype>(handle_number(MPI_DATATYPE_NULL) + id));
  if (type != nullptr && !type->committed()) {
    type->commit();
  }
  return type;
}

MPI_Datatype parameterised_type(int combiner, std::span<const Count> arguments, MPI_Datatype like) {
  for (const Ref<Datatype>& type : *predefined_objects) {
    const std::span<const Count> numbers = type->recipe.numbers.view();
    if (type->recipe.combiner == combiner &&
        std::equal(numbers.begin(), numbers.end(), arguments.begin())) {
      return publish(type);
    }
  }
  Datatype& type = *predefined_objects->emplace_back(make_ref<Datatype>());
  type.recipe.combiner = combiner;
  type.recipe.integers = std::ssize(arguments);
  std::copy(arguments.begin(), arguments.end(),
            type.recipe.numbers.allocate(arguments.size()).begin());
  const MPI_Datatype handle = publish(&type);
  predefine(type, *Datatype::from(like).predefined, handle);
  return handle;
}

void start_datatypes() {
  for (const PredefinedType& row : predefined_table) {
    Datatype& type = *predefined_objects->emplace_back(make_ref<Datatype>());
    predefine(type, row, row.handle);
    type.name = row.name;
    datatype_handles.predefine(row.handle, &type);
  }
}

void stop_datatypes() {
  for (const MPI_Datatype handle : datatype_handles.live()) {
    const Datatype* type = datatype_handles.find(handle);
    datatype_handles.remove(handle);
    type->release();
  }
  for (const PredefinedType& row : predefined_table) {
    datatype_handles.predefine(row.handle, nullptr);
  }
  std::vector<Ref<Datatype>>().swap(*predefined_objects);
}

}  // namespace weft
