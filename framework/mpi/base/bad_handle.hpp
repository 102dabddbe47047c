// The error for a handle that names no object.
#pragma once

#include <string>
#include <weft/error.hpp>

#include "mpi/base/handles.hpp"

namespace weft {

/// Says whether a handle was null, freed, of another kind or never a handle.
class BadHandle : public Error {
 public:
  BadHandle(HandleKind expected, const void* handle);
  /// The same complaint about a named parameter.
  std::string about(const char* argument) const;

 private:
  HandleKind expected_;
  const void* handle_;
};

/// "communicator", "error handler" and so on.
const char* kind_name(HandleKind kind);

/// Throws a BadHandle, of the error class that goes with `expected`.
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
