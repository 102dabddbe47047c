// Views of parts of buffers.
#pragma once

#include <weft/coll.h>

#include <cstdint>
#include <vector>
#include <weft/plugin.hpp>

namespace weft::basic {

using Count = std::int64_t;

/// Bytes in the packed form.
inline Count size_of(const weft_buffer& buffer) {
  return buffer.count * buffer.type->size;
}

inline weft_buffer nothing() {
  return {nullptr, 0, host->data->byte()};
}

/// `base` may be MPI_BOTTOM, so this is integer arithmetic.
inline void* displaced(void* base, Count bytes) {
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
  return {displaced(buffer.base, range.begin * buffer.type->extent), range.size(), buffer.type};
}

/// A dense buffer as items of the dense type `unit`.
inline weft_buffer view_as(const weft_buffer& buffer, const weft_datatype* unit) {
  return {displaced(buffer.base, buffer.type->true_lower_bound), size_of(buffer) / unit->size,
          unit};
}

/// One block for each member of a team.
class Blocks {
 public:
  Blocks(const weft_coll_side& side) : side_(side) {}
  Blocks(const std::vector<weft_buffer>& blocks) : side_{{}, blocks.data()} {}

  weft_buffer operator[](int index) const { return weft_coll_block(&side_, index); }

  /// Bytes in the first `count` blocks.
  Count total_size(int count) const {
    Count total = 0;
    for (int index = 0; index < count; ++index) {
      total += size_of((*this)[index]);
    }
    return total;
  }

 private:
  weft_coll_side side_;
};

/// The first `count` of some adjacent blocks of one type, as one buffer.
inline weft_buffer joined(const Blocks& blocks, int count) {
  weft_buffer whole{blocks[0].base, 0, blocks[0].type};
  for (int index = 0; index < count; ++index) {
    whole.count += blocks[index].count;
  }
  return whole;
}

/// Cuts `whole` into adjacent blocks, the one at each index of `items(index)` items.
template <class Items>
std::vector<weft_buffer> cut(const weft_buffer& whole, int count, Items items) {
  std::vector<weft_buffer> blocks(count);
  Range range;
  for (int index = 0; index < count; ++index) {
    range = {range.end, range.end + items(index)};
    blocks[index] = slice(whole, range);
  }
  return blocks;
}

}  // namespace weft::basic
