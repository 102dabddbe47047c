// Data representations: how the values in a file differ from those in memory.
#pragma once

#include <mpi.h>

#include <functional>
#include <string>

#include "mpi/datatype/datatype.hpp"

namespace weft {

struct Representation {
  /// The program's conversion of `count` basic elements, from the one at `first` on. Empty for
  /// none.
  using Conversion =
      std::function<int(void* memory, MPI_Datatype type, Count count, void* file, Count first)>;

  /// Fails with MPI_ERR_UNSUPPORTED_DATAREP.
  static const Representation& named(const std::string& name);

  bool is_native() const { return kind == Kind::native; }
  /// A committed type that says where the bytes of `type` lie in a file.
  Ref<Datatype> image_of(Datatype& type) const;
  /// The bytes of a predefined type in a file. It may call the program, and let other threads in.
  Count size_of_predefined(const Datatype& type) const;

  enum class Kind { native, external32, users } kind;
  std::string name;
  Conversion read;
  Conversion write;
  MPI_Datarep_extent_function* extent = nullptr;
  void* state = nullptr;
};

}  // namespace weft
