// Buffers that hold a block for each member of a team.
#pragma once

#include <weft/coll.h>

#include <vector>
#include <weft/coll/buffers.hpp>
#include <weft/plugin.hpp>

namespace weft::basic {

inline weft_buffer nothing() {
  return {nullptr, 0, host->data->byte()};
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
