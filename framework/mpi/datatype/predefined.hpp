// The datatypes that the standard and mpi-ext.h name, and what kind of value each holds.
#pragma once

#include <span>

#include "mpi/datatype/datatype.hpp"

namespace weft {

/// The standard's groups of types, which say what operations apply.
enum class TypeFamily : std::uint8_t { integer, real, complex, logical, byte, text, pair };

/// How a value is stored; for a complex number, each of its two parts. `extended` is long double,
/// and `bfloat` is the upper half of a float.
enum class Encoding : std::uint8_t { signed_integer, unsigned_integer, ieee, extended, bfloat };

struct PredefinedType {
  MPI_Datatype handle;
  const char* name;
  TypeFamily family;
  Encoding encoding;
  /// Bytes in memory and in external32. A pair has those of its members.
  int size;
  int external_size;
  /// The members of a pair.
  MPI_Datatype value;
  MPI_Datatype index;
};

/// Members come before the pairs that are made of them.
std::span<const PredefinedType> predefined_types();

/// A committed type by the `id` that every process knows it by, or null.
const weft_datatype* predefined_type_with_id(int id);

/// The unnamed predefined type that an MPI_Type_create_f90_* call made with these arguments. It is
/// made from `like` the first time.
MPI_Datatype parameterised_type(int combiner, std::span<const Count> arguments, MPI_Datatype like);

}  // namespace weft
