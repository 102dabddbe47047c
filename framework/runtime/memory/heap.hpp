// The memory of MPI_Alloc_mem. Like malloc's it is not zeroed, and what is freed keeps its pages
// for the next caller, up to a limit. It is cut from arenas, which come from the segment.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "runtime/memory/own_segment.hpp"

namespace weft {

/// Nothing is recorded in the arenas themselves. So a stray store or put damages no list, a wrong
/// pointer is recognised, and a block that is never touched takes no page.
class Heap {
 public:
  /// The most bytes of whole free pages that are kept from the system.
  static constexpr std::uint64_t most_kept = std::uint64_t{64} << 20U;

  explicit Heap(OwnSegment& segment) : segment_(segment) {}

  /// A larger block could not be kept, and gains nothing here.
  static bool serves(std::uint64_t size, std::uint64_t alignment) {
    return size <= most_kept && alignment <= segment_granule;
  }

  void* allocate(std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t index = (size - 1) / unit;
    if (index < shelves_.size() && alignment <= unit && shelves_[index].top != nullptr) [[likely]] {
      Shelf& shelf = shelves_[index];
      Block& block = *shelf.top;
      shelf.top = block.previous;
      --shelf.count;
      block.state = State::in_use;
      return reinterpret_cast<void*>(block.start);
    }
    return cut(size, alignment);
  }

  /// Returns false, and does nothing, unless `memory` is the start of a block that is in use.
  bool free(const void* memory) {
    Block* const block = in_use_at(memory);
    if (block == nullptr) [[unlikely]] {
      return false;
    }
    const std::uint64_t index = (block->size - 1) / unit;
    if (index < shelves_.size() && shelves_[index].count < Shelf::room) [[likely]] {
      Shelf& shelf = shelves_[index];
      block->state = State::shelved;
      block->previous = shelf.top;
      shelf.top = block;
      ++shelf.count;
    } else {
      merge(*block);
    }
    return true;
  }

  /// 0 unless `memory` is the start of a block that is in use.
  std::uint64_t size_of(const void* memory) const {
    const Block* const block = in_use_at(memory);
    return block != nullptr ? block->size : 0;
  }
  void visit_blocks_in_use(const std::function<void(weft_run)>& visit) const;
  /// Gives back every page and arena that it can.
  void trim();

 private:
  static constexpr std::uint64_t unit = 64;

  enum class State : std::uint8_t { free, shelved, in_use };

  struct Pages {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    std::uint64_t size() const { return end - begin; }
  };

  /// A free block is in a bin, and has no free neighbour. Any other is in a bucket.
  struct Block {
    std::uint64_t start = 0;
    std::uint32_t size = 0;
    State state = State::free;
    /// Its neighbours in the arena.
    Block* below = nullptr;
    Block* above = nullptr;
    /// In its bin or bucket, or among the spare records.
    Block* next = nullptr;
    /// In its bin, or on its shelf.
    Block* previous = nullptr;
    /// Of a free block: its other whole pages are not resident.
    Pages kept;
  };

  /// Small blocks of one size that wait for reuse as they are.
  struct Shelf {
    static constexpr int room = 16;

    Block* top = nullptr;
    int count = 0;
  };

  std::size_t bucket_of(std::uint64_t start) const {
    return start * 0x9e3779b97f4a7c15U >> bucket_shift_;
  }
  Block* in_use_at(const void* memory) const {
    const auto start = reinterpret_cast<std::uintptr_t>(memory);
    Block* block = buckets_[bucket_of(start)];
    while (block != nullptr && block->start != start) {
      block = block->next;
    }
    return block != nullptr && block->state == State::in_use ? block : nullptr;
  }

  void* cut(std::uint64_t size, std::uint64_t alignment);
  void merge(Block& block);
  Block* find_free(std::uint64_t size) const;
  Block& add_arena(std::uint64_t least);
  Block& split(Block& block, std::uint64_t size);
  void absorb_above(Block& block);
  void give_back_until(std::uint64_t kept, const Block* spared);
  void give_back(Block& block);

  void add_to_bin(Block& block, Pages touched);
  void remove_from_bin(Block& block);
  void add_to_bucket(Block& block);
  void remove_from_bucket(Block& block);
  void make_room_for_records();
  Block& take_record(const Block& contents);
  void drop_record(Block& block);

  std::array<Shelf, 16> shelves_{};
  /// A hash table by `start`.
  std::vector<Block*> buckets_{nullptr, nullptr};
  unsigned bucket_shift_ = 63;
  /// By size, with a bit for each that is not empty.
  std::array<Block*, 64> bins_{};
  std::uint64_t filled_bins_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t arena_bytes_ = 0;
  std::deque<Block> records_;
  Block* spare_records_ = nullptr;
  OwnSegment& segment_;
};

}  // namespace weft
