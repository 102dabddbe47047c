// The error for a handle that names no object.
#pragma once

#include "mpi/object/handles.hpp"

namespace weft {

/// Throws the error class that goes with `expected`, and says whether the handle was null, freed,
/// of another kind or never a handle.
[[noreturn, gnu::cold]] void bad_handle(HandleKind expected, const void* handle);

/// The object that `handle` names, or else the error above.
template <class T, class Handle>
T& find_or_fail(const HandleTable<T, Handle>& table, HandleKind kind, Handle handle) {
  T* object = table.find(handle);
  if (object == nullptr) [[unlikely]] {
    bad_handle(kind, handle);
  }
  return *object;
}

}  // namespace weft
