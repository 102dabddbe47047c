// The allocator that divides this process's segment. The file is mapped a chunk at a time; all of
// it that is not allocated reads as zeros.
#pragma once

#include <unistd.h>
#include <weft/base.h>

#include <optional>
#include <vector>

#include "runtime/memory/free_ranges.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/memory/shared_snapshot.hpp"

namespace weft {

class OwnSegment {
 public:
  static constexpr std::uint64_t cache_line = 64;

  /// `size` and `alignment` are multiples of a cache line.
  std::byte* allocate(std::uint64_t size, std::uint64_t alignment, AtFork at_fork);
  /// `memory` is one whole allocation.
  void free(weft_run memory);
  /// Gives back whole pages of an allocation, whose contents no longer matter.
  void drop_pages(weft_run pages);

  std::optional<weft_shared> locate(const void* memory, std::uint64_t size);
  void* find(const weft_shared& shared) const;
  bool is_open() const { return file_.is_open(); }
  std::uint64_t page_size() const { return page_; }

  /// Nothing may change from `before_fork` until one of the others.
  void before_fork();
  void after_fork_in_parent() { snapshot_.reset(); }
  void after_fork_in_child();

 private:
  struct Chunk {
    std::byte* base = nullptr;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::uint64_t allocated = 0;
    AtFork at_fork = AtFork::shared;
    bool in_file = true;  ///< If not, it is private memory.
    FreeRanges free;      ///< Of addresses.
  };

  int descriptor() const { return file_.start().descriptor; }
  /// The file stays the parent's. A child's copies, and all that it allocates, are private memory.
  bool belongs_to_parent(const Chunk& chunk) const {
    return forked_ && chunk.at_fork == AtFork::shared;
  }
  bool serves(const Chunk& chunk, AtFork at_fork) const {
    return chunk.at_fork == (forked_ ? AtFork::copied : at_fork);
  }
  bool is_worth_keeping(const Chunk& empty) const;
  std::vector<Chunk>::iterator first_chunk_after(const void* memory);
  std::vector<Chunk>::iterator chunk_holding(const void* memory, std::uint64_t size);
  std::byte* allocate_in(Chunk& chunk, std::uint64_t size, std::uint64_t alignment);
  void clear(const Chunk& chunk, std::byte* memory, std::uint64_t size) const;
  Chunk& add_chunk(std::uint64_t least, AtFork at_fork);

  std::uint64_t page_ = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  SegmentFile file_;
  std::vector<Chunk> chunks_;  ///< In order of address.
  std::uint64_t allocated_ = 0;
  std::optional<Snapshot> snapshot_;
  bool forked_ = false;
};

}  // namespace weft
