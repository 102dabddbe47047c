// The range of addresses that a buffer touches.
#pragma once

#include <weft/services/data.h>

#include <cstdint>
#include <limits>

namespace weft {

/// From the lowest byte to one past the highest, holes included.
struct Bounds {
  std::int64_t low;
  std::int64_t high;
};

inline std::int64_t packed_size(const weft_buffer& buffer) {
  return buffer.count * buffer.type->size;
}

/// The bounds of at least one item, the first of them at `base`. If they overflow, the result lies
/// within no memory.
inline Bounds bounds_of(std::int64_t base, std::int64_t count, const weft_datatype& type) {
  Bounds bounds{};
  std::int64_t last = 0;
  if (__builtin_add_overflow(base, type.true_lower_bound, &bounds.low) ||
      __builtin_add_overflow(bounds.low, type.true_extent, &bounds.high) ||
      __builtin_mul_overflow(count - 1, type.extent, &last) ||
      (last < 0 ? __builtin_add_overflow(bounds.low, last, &bounds.low)
                : __builtin_add_overflow(bounds.high, last, &bounds.high))) [[unlikely]] {
    return {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
  }
  return bounds;
}

inline Bounds bounds_of(const weft_buffer& buffer) {
  return bounds_of(reinterpret_cast<std::intptr_t>(buffer.base), buffer.count, *buffer.type);
}

}  // namespace weft
