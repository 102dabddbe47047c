// The error for a handle that names no object.
#pragma once

#include <weft/error.hpp>

#include "mpi/base/handles.hpp"

namespace weft {

/// "communicator", "error handler" and so on.
const char* kind_name(HandleKind kind);

/// Throws the error class that goes with `expected`, and says whether the handle was null, freed,
/// of another kind or never a handle. `argument` is the name of its parameter, if that is known.
[[noreturn, gnu::cold]] void bad_handle(HandleKind expected, const void* handle,
                                        const char* argument = nullptr);

/// The object that `handle` names, or else the error above.
template <class T, class Handle>
T& find_or_fail(const HandleTable<T, Handle>& table, HandleKind kind, Handle handle,
                const char* argument = nullptr) {
  T* object = table.find(handle);
  if (object == nullptr) [[unlikely]] {
    bad_handle(kind, handle, argument);
  }
  return *object;
}

}  // namespace weft
