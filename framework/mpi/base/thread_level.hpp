// The levels of thread support, and their names.
#pragma once

#include <mpi.h>

#include <array>

namespace weft {

struct ThreadLevel {
  int value;
  const char* name;
};

inline constexpr std::array<ThreadLevel, 4> thread_levels{
    {{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
     {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
     {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
     {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}}};

/// Null if `value` is no level.
constexpr const ThreadLevel* find_thread_level(int value) {
  for (const ThreadLevel& level : thread_levels) {
    if (level.value == value) {
      return &level;
    }
  }
  return nullptr;
}

}  // namespace weft
