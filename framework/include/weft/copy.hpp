// Copying the few bytes of a short message without a call.
#pragma once

#include <cstddef>
#include <cstring>

namespace weft {

/// Copies between `Width` and twice as many bytes, as two moves that may overlap each other.
template <std::size_t Width>
inline void copy_both_ends(std::byte* to, const std::byte* from, std::size_t size) {
  std::memcpy(to, from, Width);
  std::memcpy(to + size - Width, from + size - Width, Width);
}

/// As memcpy, and with a size of 0 either pointer may be null.
[[gnu::always_inline]] inline void copy_bytes(void* destination, const void* source,
                                              std::size_t size) {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  if (size - 8 <= 8) {
    copy_both_ends<8>(to, from, size);
  } else if (size - 4 < 4) {
    copy_both_ends<4>(to, from, size);
  } else if (size != 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace weft
