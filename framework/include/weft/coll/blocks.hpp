// Buffers that hold a block for each rank.
#pragma once

#include <weft/coll.h>

#include <vector>
#include <weft/coll/buffers.hpp>

namespace weft {

/// A view of one side of a call, or of a list.
class Blocks {
 public:
  Blocks(const weft_coll_side& side) : side_(side) {}
  Blocks(const std::vector<weft_buffer>& blocks) : side_{{}, blocks.data()} {}

  weft_buffer operator[](int index) const { return weft_coll_block(&side_, index); }

  /// Bytes in the blocks of that range.
  Count size_in(Range range) const {
    if (side_.blocks == nullptr) {
      return range.size() * size_of(side_.buffer);
    }
    Count total = 0;
    for (Count index = range.begin; index < range.end; ++index) {
      total += size_of(side_.blocks[index]);
    }
    return total;
  }

  /// Whether the first `count` blocks have one type, and each starts where the last has ended.
  bool adjacent(int count) const {
    for (int index = 1; side_.blocks != nullptr && index < count; ++index) {
      if (!follows(side_.blocks[index - 1], side_.blocks[index])) {
        return false;
      }
    }
    return true;
  }

  /// Some adjacent blocks as one buffer. The range must begin at a block.
  weft_buffer joined(Range range) const {
    weft_buffer whole = (*this)[static_cast<int>(range.begin)];
    if (side_.blocks == nullptr) {
      whole.count *= range.size();
      return whole;
    }
    whole.count = 0;
    for (Count index = range.begin; index < range.end; ++index) {
      whole.count += side_.blocks[index].count;
    }
    return whole;
  }

 private:
  weft_coll_side side_;
};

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

}  // namespace weft
