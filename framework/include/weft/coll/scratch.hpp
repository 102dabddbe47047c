// Memory for the values on their way through a collective.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <vector>
#include <weft/coll/buffers.hpp>
#include <weft/plugin.hpp>

namespace weft {

/// Copy all of `data` to or from the start of the bytes `packed`.
inline void pack_whole(const weft_buffer& data, const weft_buffer& packed) {
  host->data->pack(&data, 0, {packed.base, static_cast<std::size_t>(size_of(data))});
}
inline void unpack_whole(const weft_buffer& packed, const weft_buffer& data) {
  host->data->unpack(&data, 0, {packed.base, static_cast<std::size_t>(size_of(data))});
}

/// What it hands out lives as long as it does, and is not initialised.
class Scratch {
 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): then `Scratch{}` would clear the room.
  Scratch() {}

  weft_buffer bytes(Count size) { return {take(size), size, host->data->byte()}; }

  /// Laid out like `model`.
  weft_buffer like(const weft_buffer& model) {
    // A user's function may assign whole structs, with padding that the type leaves out.
    constexpr Count padding = 64;
    const weft_datatype& type = *model.type;
    const Count last_item = std::max<Count>(model.count - 1, 0) * type.extent;
    const Count lowest = (type.true_lower_bound + std::min<Count>(last_item, 0)) & -padding;
    const Count highest = type.true_lower_bound + type.true_extent + std::max<Count>(last_item, 0);
    return {offset_by(take(highest - lowest + padding), -lowest), model.count, model.type};
  }

  /// All that was handed out from a mark on is done with, and may be handed out again.
  std::size_t mark() const { return taken_; }
  void reuse_from(std::size_t mark) { taken_ = mark; }

 private:
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    Count size;
  };

  std::byte* take(Count size) {
    if (size > std::ssize(room_) - room_used_) {
      return take_block(size);
    }
    constexpr Count alignment = alignof(std::max_align_t);
    std::byte* memory = room_.data() + room_used_;
    room_used_ += (size + alignment - 1) & -alignment;
    return memory;
  }

  [[gnu::noinline]] std::byte* take_block(Count size) {
    if (taken_ == blocks_.size()) {
      blocks_.push_back({std::make_unique_for_overwrite<std::byte[]>(size), size});
    } else if (blocks_[taken_].size < size) {
      blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(taken_),
                     {std::make_unique_for_overwrite<std::byte[]>(size), size});
    }
    return blocks_[taken_++].memory.get();
  }

  /// Short requests are met from here, with no allocation.
  alignas(std::max_align_t) std::array<std::byte, 256> room_;
  Count room_used_ = 0;
  std::vector<Block> blocks_;
  std::size_t taken_ = 0;
};

}  // namespace weft
