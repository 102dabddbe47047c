// Handing text to the program.
#pragma once

#include <cstddef>
#include <string_view>

namespace weft {

/// Writes as much of `text` as fits in `capacity` bytes with a closing null, and gives its length.
/// `capacity` is at least 1.
inline int copy_text(std::string_view text, char* destination, std::size_t capacity) {
  const std::size_t length = text.copy(destination, capacity - 1);
  destination[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace weft
