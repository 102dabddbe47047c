// Views of parts of buffers, for coll components written in C++.
#pragma once

#include <weft/services/data.h>

#include <cstdint>

namespace weft {

using Count = std::int64_t;

/// Bytes in the packed form.
inline Count size_of(const weft_buffer& buffer) {
  return buffer.count * buffer.type->size;
}

/// `base` may be MPI_BOTTOM, so this is integer arithmetic.
inline void* offset_by(void* base, Count bytes) {
  return reinterpret_cast<void*>(reinterpret_cast<std::intptr_t>(base) + bytes);
}

/// A range of a buffer's items.
struct Range {
  Count begin = 0;
  Count end = 0;

  Count size() const { return end - begin; }
  /// One of `parts` nearly equal parts.
  Range part(Count index, Count parts) const {
    const auto edge = [&](Count at) { return size() / parts * at + size() % parts * at / parts; };
    return {begin + edge(index), begin + edge(index + 1)};
  }
};

inline weft_buffer slice(const weft_buffer& buffer, Range range) {
  return {offset_by(buffer.base, range.begin * buffer.type->extent), range.size(), buffer.type};
}

/// Whether the two could be one buffer.
inline bool follows(const weft_buffer& first, const weft_buffer& second) {
  return first.type == second.type &&
         second.base == offset_by(first.base, first.count * first.type->extent);
}

/// A dense buffer as items of the dense type `unit`.
inline weft_buffer view_as(const weft_buffer& buffer, const weft_datatype* unit) {
  return {offset_by(buffer.base, buffer.type->true_lower_bound), size_of(buffer) / unit->size,
          unit};
}

}  // namespace weft
