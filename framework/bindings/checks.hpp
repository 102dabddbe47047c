// What generated bindings are made of. A check that passes costs one compare; the words for one
// that fails are out of line.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <type_traits>

#include "mpi/base/locks.hpp"
#include "mpi/base/state.hpp"
#include "mpi/environment/initialization.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

[[noreturn, gnu::cold]] void fail_null(const char* name);
[[noreturn, gnu::cold]] void fail_negative(std::int64_t value, int error_class, const char* name);
[[noreturn, gnu::cold]] void fail_tag(int tag, const char* name);
[[noreturn, gnu::cold]] void fail_rank(int rank, int ranks, int error_class, const char* name);
[[noreturn, gnu::cold]] void fail_too_large(std::int64_t value, const char* name);

inline void require_running() {
  if (!mpi_running) [[unlikely]] {
    fail_not_running();
  }
}

inline void require_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]] {
    fail_null(name);
  }
}

inline void require_array(const void* array, std::int64_t length, const char* name) {
  if (array == nullptr && length > 0) [[unlikely]] {
    fail_null(name);
  }
}

inline void require_natural(std::int64_t value, int error_class, const char* name) {
  if (value < 0) [[unlikely]] {
    fail_negative(value, error_class, name);
  }
}

/// MPI_TAG_UB is the largest int.
template <int... allowed>
void require_tag(int tag, const char* name) {
  if (tag < 0 && ((tag != allowed) && ...)) [[unlikely]] {
    fail_tag(tag, name);
  }
}

inline bool is_among(int rank, int ranks) {
  return static_cast<unsigned>(rank) < static_cast<unsigned>(ranks);
}

template <int... allowed>
void require_rank(int rank, int ranks, const char* name) {
  if (!is_among(rank, ranks) && ((rank != allowed) && ...)) [[unlikely]] {
    fail_rank(rank, ranks, MPI_ERR_RANK, name);
  }
}

/// The `allowed` constants pass on an intercommunicator only.
template <int... allowed>
void require_root(int root, int ranks, bool inter, const char* name) {
  if (!is_among(root, ranks) && (!inter || ((root != allowed) && ...))) [[unlikely]] {
    fail_rank(root, ranks, MPI_ERR_ROOT, name);
  }
}

inline int int_or_undefined(std::int64_t value) {
  return static_cast<int>(value) == value ? static_cast<int>(value) : MPI_UNDEFINED;
}

inline int int_or_fail(std::int64_t value, const char* name) {
  if (static_cast<int>(value) != value) [[unlikely]] {
    fail_too_large(value, name);
  }
  return static_cast<int>(value);
}

/// Between a handle and an int, which has room for every handle.
template <class To, class From>
To cast_handle(From value) {
  if constexpr (std::is_pointer_v<To>) {
    return reinterpret_cast<To>(static_cast<std::intptr_t>(value));
  } else {
    return static_cast<To>(reinterpret_cast<std::intptr_t>(value));
  }
}

}  // namespace weft
