// What gfortran expects of a module that defines a type, so that CLASS(*) can hold its values.
#pragma once

#include <cstddef>
#include <cstring>

namespace weft::fortran {

struct TypeTable {
  int hash;
  std::size_t size;
  const TypeTable* extends;
  const void* initial_value;
  void (*copy)(const void* from, void* to);
  void (*finalize)() = nullptr;
  void (*deallocate)() = nullptr;
};

}  // namespace weft::fortran
