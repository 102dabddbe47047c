// The calls that find a predefined type by what it must hold.
#include <array>
#include <limits>

#include "calls/datatype.hpp"
#include "mpi/datatype/predefined.hpp"

namespace weft::calls {
namespace {

/// A kind of Fortran REAL, with its decimal digits and exponent range.
struct RealKind {
  int precision;
  int range;
  MPI_Datatype real;
  MPI_Datatype complex;
};

RealKind real_kind(int precision, int range) {
  using Extended = std::numeric_limits<long double>;
  const std::array<RealKind, 4> kinds{
      {{6, 37, MPI_REAL4, MPI_COMPLEX8},
       {15, 307, MPI_REAL8, MPI_COMPLEX16},
       {Extended::digits10, -Extended::min_exponent10, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
       {33, 4931, MPI_REAL16, MPI_COMPLEX32}}};
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) {
    fail(MPI_ERR_ARG, "p and r may not both be MPI_UNDEFINED");
  }
  for (const RealKind& kind : kinds) {
    if (precision <= kind.precision && range <= kind.range) {
      return kind;
    }
  }
  fail(MPI_ERR_ARG, "no kind of REAL has p = {} and r = {}; the limits are {} and {}", precision,
       range, kinds.back().precision, kinds.back().range);
}

MPI_Datatype integer_kind(int range) {
  const std::array<std::pair<int, MPI_Datatype>, 5> kinds{{{2, MPI_INTEGER1},
                                                           {4, MPI_INTEGER2},
                                                           {9, MPI_INTEGER4},
                                                           {18, MPI_INTEGER8},
                                                           {38, MPI_INTEGER16}}};
  for (const auto& [digits, type] : kinds) {
    if (range != MPI_UNDEFINED && range <= digits) {
      return type;
    }
  }
  fail(MPI_ERR_ARG, "no kind of INTEGER has r = {}; the limit is {}", range, kinds.back().first);
}

std::array<MPI_Datatype, 5> sized_types(int typeclass) {
  switch (typeclass) {
    case MPI_TYPECLASS_INTEGER:
      return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
    case MPI_TYPECLASS_REAL:
      return {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
    case MPI_TYPECLASS_COMPLEX:
      return {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
    default:
      fail(MPI_ERR_ARG, "typeclass is {}, which is no MPI_TYPECLASS_ constant", typeclass);
  }
}

}  // namespace

void type_create_f90_real(int p, int r, MPI_Datatype& newtype) {
  newtype =
      parameterised_type(MPI_COMBINER_F90_REAL, std::array<Count, 2>{p, r}, real_kind(p, r).real);
}

void type_create_f90_complex(int p, int r, MPI_Datatype& newtype) {
  newtype = parameterised_type(MPI_COMBINER_F90_COMPLEX, std::array<Count, 2>{p, r},
                               real_kind(p, r).complex);
}

void type_create_f90_integer(int r, MPI_Datatype& newtype) {
  newtype = parameterised_type(MPI_COMBINER_F90_INTEGER, std::array<Count, 1>{r}, integer_kind(r));
}

void type_match_size(int typeclass, int size, MPI_Datatype& datatype) {
  for (const MPI_Datatype type : sized_types(typeclass)) {
    if (type != nullptr && Datatype::from(type).size == size) {
      datatype = type;
      return;
    }
  }
  fail(MPI_ERR_ARG, "no predefined type of this class has {} bytes", size);
}

void type_get_value_index(Datatype& value_type, Datatype& index_type, MPI_Datatype& pair_type) {
  pair_type = MPI_DATATYPE_NULL;
  for (const PredefinedType& row : predefined_types()) {
    if (row.family == TypeFamily::pair && &Datatype::from(row.value) == &value_type &&
        &Datatype::from(row.index) == &index_type) {
      pair_type = row.handle;
    }
  }
}

}  // namespace weft::calls
