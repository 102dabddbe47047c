// Text on its way to and from the program.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstring>
#include <string_view>

namespace weft {

/// Writes as much of `text` as fits in `capacity` bytes with a closing null, and gives its length.
/// `capacity` is at least 1.
inline int copy_text(std::string_view text, char* destination, std::size_t capacity) {
  const std::size_t length = text.copy(destination, capacity - 1);
  destination[length] = '\0';
  return static_cast<int>(length);
}

/// What an object keeps of the name that it is given: trailing spaces do not count.
inline std::string_view object_name(const char* given) {
  const std::string_view name(given, strnlen(given, MPI_MAX_OBJECT_NAME - 1));
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

}  // namespace weft
