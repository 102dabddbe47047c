// Mapping chunks of the segment, dividing them, and keeping what is free zeroed.
#include "runtime/memory/own_segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <weft/error.hpp>

namespace weft {
namespace {

/// Chunks double up to this size; only one large allocation makes a larger one.
constexpr std::uint64_t largest_common_chunk = 16 * segment_granule;
/// A freed block smaller than this is zeroed, and its pages go back along with its chunk.
constexpr std::uint64_t smallest_hole = std::uint64_t{64} << 10U;

std::uint64_t address(const void* memory) {
  return reinterpret_cast<std::uintptr_t>(memory);
}

int advice_to_drop(bool in_file) {
  return in_file ? MADV_REMOVE : MADV_DONTNEED;
}

}  // namespace

std::byte* OwnSegment::allocate(std::uint64_t size, std::uint64_t alignment, AtFork at_fork) {
  const std::uint64_t available = memory_capacity() - std::min(memory_capacity(), allocated_);
  if (size > available || alignment > available) {
    fail(WEFT_ERR_NO_MEM,
         "cannot allocate {} bytes: this machine or container has {} bytes of memory, and this "
         "process has already allocated {}",
         std::max(size, alignment), memory_capacity(), allocated_);
  }
  for (Chunk& chunk : chunks_) {
    if (std::byte* memory =
            serves(chunk, at_fork) ? allocate_in(chunk, size, alignment) : nullptr) {
      return memory;
    }
  }
  const std::uint64_t slack = alignment > page_ ? alignment : 0;
  return allocate_in(add_chunk(round_up(size + slack, page_), at_fork), size, alignment);
}

void OwnSegment::free(weft_run memory) {
  const std::uint64_t size = memory.size;
  allocated_ -= size;
  const auto chunk = chunk_holding(memory.base, size);
  chunk->allocated -= size;
  if (belongs_to_parent(*chunk)) {
    return;
  }
  if (chunk->allocated == 0 && !is_worth_keeping(*chunk)) {
    if (chunk->in_file) {
      clear(*chunk, chunk->base, chunk->size);
      file_.give({chunk->offset, chunk->size});
    }
    munmap(chunk->base, chunk->size);
    chunks_.erase(chunk);
  } else {
    clear(*chunk, static_cast<std::byte*>(memory.base), size);
    chunk->free.give(address(memory.base), size);
  }
}

void OwnSegment::drop_pages(weft_run pages) {
  madvise(pages.base, pages.size, advice_to_drop(chunk_holding(pages.base, pages.size)->in_file));
}

std::optional<weft_shared> OwnSegment::locate(const void* memory, std::uint64_t size) {
  const auto chunk = chunk_holding(memory, size);
  if (chunk == chunks_.end() || !chunk->in_file) {
    return std::nullopt;
  }
  weft_shared shared = file_.start();
  shared.offset = chunk->offset + (address(memory) - address(chunk->base));
  return shared;
}

void* OwnSegment::find(const weft_shared& shared) const {
  if (shared.segment == file_.start().segment) {
    for (const Chunk& chunk : chunks_) {
      if (shared.offset - chunk.offset < chunk.size && chunk.in_file) {
        return chunk.base + (shared.offset - chunk.offset);
      }
    }
  }
  return nullptr;
}

void OwnSegment::before_fork() {
  std::vector<Snapshot::Part> parts;
  for (const Chunk& chunk : chunks_) {
    if (chunk.at_fork == AtFork::copied && chunk.in_file) {
      parts.push_back({chunk.base, chunk.size, chunk.offset});
    }
  }
  snapshot_.emplace(is_open() ? descriptor() : -1, parts);
}

void OwnSegment::after_fork_in_child() {
  if (snapshot_) {
    snapshot_->install();
  }
  forked_ = descriptor() >= 0;
  for (Chunk& chunk : chunks_) {
    chunk.in_file = belongs_to_parent(chunk);
  }
  snapshot_.reset();
}

/// One small chunk stays, so that allocating and freeing in turn need no system call.
bool OwnSegment::is_worth_keeping(const Chunk& empty) const {
  return empty.size == segment_granule &&
         std::none_of(chunks_.begin(), chunks_.end(), [&](const Chunk& other) {
           return &other != &empty && other.at_fork == empty.at_fork && other.allocated == 0;
         });
}

std::vector<OwnSegment::Chunk>::iterator OwnSegment::first_chunk_after(const void* memory) {
  return std::partition_point(chunks_.begin(), chunks_.end(), [&](const Chunk& chunk) {
    return address(chunk.base) <= address(memory);
  });
}

std::vector<OwnSegment::Chunk>::iterator OwnSegment::chunk_holding(const void* memory,
                                                                   std::uint64_t size) {
  auto chunk = first_chunk_after(memory);
  if (chunk == chunks_.begin()) {
    return chunks_.end();
  }
  --chunk;
  const std::uint64_t start = address(memory) - address(chunk->base);
  return start < chunk->size && size <= chunk->size - start ? chunk : chunks_.end();
}

std::byte* OwnSegment::allocate_in(Chunk& chunk, std::uint64_t size, std::uint64_t alignment) {
  const std::optional<std::uint64_t> start = chunk.free.take(size, alignment);
  if (!start) {
    return nullptr;
  }
  std::byte* memory = chunk.base + (*start - address(chunk.base));
  chunk.allocated += size;
  allocated_ += size;
  return memory;
}

/// Makes a range read as zeros, and gives its whole pages back if there are many.
void OwnSegment::clear(const Chunk& chunk, std::byte* memory, std::uint64_t size) const {
  const auto start = static_cast<std::uint64_t>(memory - chunk.base);
  const std::uint64_t first = round_up(start, page_);
  const std::uint64_t last = round_down(start + size, page_);
  if (size >= smallest_hole && first < last &&
      madvise(chunk.base + first, last - first, advice_to_drop(chunk.in_file)) == 0) {
    std::memset(memory, 0, first - start);
    std::memset(chunk.base + last, 0, start + size - last);
  } else {
    std::memset(memory, 0, size);
  }
}

OwnSegment::Chunk& OwnSegment::add_chunk(std::uint64_t least, AtFork at_fork) {
  const std::uint64_t wanted =
      round_up(std::max(least, std::min(allocated_, largest_common_chunk)), segment_granule);
  // Under `ulimit -f`, the file is kept for what must be shared.
  const bool in_file = !forked_ && (at_fork == AtFork::shared || file_.has_room_to_spare(wanted));
  const SegmentFile::Range range =
      in_file ? file_.take(least, wanted) : SegmentFile::Range{0, wanted};
  void* base = mmap(nullptr, range.size, PROT_READ | PROT_WRITE,
                    in_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, in_file ? descriptor() : -1,
                    static_cast<off_t>(range.offset));
  if (base == MAP_FAILED) {
    const std::string reason = system_reason();
    if (in_file) {
      file_.give(range);
    }
    fail(WEFT_ERR_NO_MEM, "cannot map {} bytes of shared memory: {}; check 'ulimit -v'", range.size,
         reason);
  }
  Chunk chunk{.size = range.size,
              .offset = range.offset,
              .at_fork = forked_ ? AtFork::copied : at_fork,
              .in_file = in_file};
  chunk.base = static_cast<std::byte*>(base);
  chunk.free.give(address(base), chunk.size);
  return *chunks_.insert(first_chunk_after(base), std::move(chunk));
}

}  // namespace weft
