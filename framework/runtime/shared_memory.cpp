// This process's segment, and the allocator that divides it. The file is mapped a chunk at a time;
// all of it that is not allocated reads as zeros.
#include "runtime/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <vector>
#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "mca/immortal.hpp"
#include "runtime/free_ranges.hpp"
#include "runtime/segment.hpp"

namespace weft {
namespace {

class OwnSegment {
 public:
  void* allocate(std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t available = memory_capacity() - std::min(memory_capacity(), allocated_);
    if (size > available || alignment > available) {
      fail(WEFT_ERR_NO_MEM,
           "cannot allocate {} bytes: this machine or container has {} bytes of memory, and this "
           "process has already allocated {}",
           std::max(size, alignment), memory_capacity(), allocated_);
    }
    alignment = std::max(alignment, cache_line);
    size = round_up(std::max(size, cache_line), cache_line);
    for (Chunk& chunk : chunks_) {
      if (void* memory = allocate_in(chunk, size, alignment)) {
        return memory;
      }
    }
    const std::uint64_t slack = alignment > page_ ? alignment : 0;
    return allocate_in(add_chunk(round_up(size + slack, page_)), size, alignment);
  }

  bool free(std::byte* memory) {
    const auto allocation = sizes_.find(memory);
    if (allocation == sizes_.end()) {
      return false;
    }
    const std::uint64_t size = allocation->second;
    sizes_.erase(allocation);
    allocated_ -= size;
    const auto chunk = chunk_holding(memory, size);
    chunk->allocated -= size;
    if (chunk->allocated == 0) {
      clear(*chunk, chunk->base, chunk->size);
      munmap(chunk->base, chunk->size);
      free_in_file_.give(chunk->offset, chunk->size);
      chunks_.erase(chunk);
    } else {
      clear(*chunk, memory, size);
      chunk->free.give(address(memory), size);
    }
    return true;
  }

  std::optional<weft_shared> locate(const void* memory, std::uint64_t size) {
    const auto chunk = chunk_holding(memory, size);
    if (chunk == chunks_.end()) {
      return std::nullopt;
    }
    weft_shared shared = file_;
    shared.offset = chunk->offset + (address(memory) - address(chunk->base));
    return shared;
  }

  void* find(const weft_shared& shared) const {
    if (shared.segment == file_.segment) {
      for (const Chunk& chunk : chunks_) {
        if (shared.offset - chunk.offset < chunk.size) {
          return chunk.base + (shared.offset - chunk.offset);
        }
      }
    }
    return nullptr;
  }

 private:
  struct Chunk {
    std::byte* base = nullptr;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::uint64_t allocated = 0;
    FreeRanges free;  ///< Of addresses.
  };

  static constexpr std::uint64_t cache_line = 64;
  /// Chunks double up to this size; only one large allocation makes a larger one.
  static constexpr std::uint64_t largest_common_chunk = 16 * segment_granule;
  /// A freed block smaller than this is zeroed, and its pages go back along with its chunk.
  static constexpr std::uint64_t smallest_hole = std::uint64_t{64} << 10U;

  static std::uint64_t address(const void* memory) {
    return reinterpret_cast<std::uintptr_t>(memory);
  }

  std::vector<Chunk>::iterator first_chunk_after(const void* memory) {
    return std::partition_point(chunks_.begin(), chunks_.end(), [&](const Chunk& chunk) {
      return address(chunk.base) <= address(memory);
    });
  }

  std::vector<Chunk>::iterator chunk_holding(const void* memory, std::uint64_t size) {
    auto chunk = first_chunk_after(memory);
    if (chunk == chunks_.begin()) {
      return chunks_.end();
    }
    --chunk;
    const std::uint64_t start = address(memory) - address(chunk->base);
    return start < chunk->size && size <= chunk->size - start ? chunk : chunks_.end();
  }

  void* allocate_in(Chunk& chunk, std::uint64_t size, std::uint64_t alignment) {
    const std::optional<std::uint64_t> start = chunk.free.take(size, alignment);
    if (!start) {
      return nullptr;
    }
    std::byte* memory = chunk.base + (*start - address(chunk.base));
    sizes_.emplace(memory, size);
    chunk.allocated += size;
    allocated_ += size;
    return memory;
  }

  /// Makes a range read as zeros, and gives its whole pages back if there are many.
  void clear(const Chunk& chunk, std::byte* memory, std::uint64_t size) const {
    const auto start = static_cast<std::uint64_t>(memory - chunk.base);
    const std::uint64_t first = round_up(start, page_);
    const std::uint64_t last = round_down(start + size, page_);
    if (size >= smallest_hole && first < last &&
        madvise(chunk.base + first, last - first, MADV_REMOVE) == 0) {
      std::memset(memory, 0, first - start);
      std::memset(chunk.base + last, 0, start + size - last);
    } else {
      std::memset(memory, 0, size);
    }
  }

  void create_file() {
    const Descriptor created(memfd_create("weft", MFD_CLOEXEC));
    // A program started with a standard stream closed must not print into its rings.
    Descriptor file(created ? fcntl(created.get(), F_DUPFD_CLOEXEC, 3) : -1);
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
      fail(WEFT_ERR_NO_MEM, "cannot create shared memory (memfd_create): {}", system_reason());
    }
    file_ = {segment_identity(getpid(), status), 0, getpid(), file.release()};
  }

  /// Adds `wanted` bytes to the file, or as few as `least` under a limit on file sizes, which
  /// applies to this file too and would otherwise raise SIGXFSZ.
  std::uint64_t grow_file(std::uint64_t least, std::uint64_t wanted) {
    if (file_.descriptor < 0) {
      create_file();
    }
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    const std::uint64_t room = limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, file_size_);
    const std::uint64_t added = std::min(wanted, round_down(room, page_));
    if (added < least) {
      fail(WEFT_ERR_NO_MEM,
           "cannot allocate {} bytes of shared memory: the limit on file sizes, {} bytes, applies "
           "to it too; raise 'ulimit -f'",
           least, limit.rlim_cur);
    }
    if (ftruncate(file_.descriptor, static_cast<off_t>(file_size_ + added)) != 0) {
      fail(WEFT_ERR_NO_MEM, "cannot allocate {} bytes of shared memory: {}", least,
           system_reason());
    }
    free_in_file_.give(file_size_, added);
    file_size_ += added;
    return added;
  }

  Chunk& add_chunk(std::uint64_t least) {
    Chunk chunk;
    chunk.size =
        round_up(std::max(least, std::min(allocated_, largest_common_chunk)), segment_granule);
    std::optional<std::uint64_t> offset = free_in_file_.take(chunk.size, page_);
    if (!offset && (offset = free_in_file_.take(least, page_))) {
      chunk.size = least;
    }
    while (!offset) {
      chunk.size = grow_file(least, chunk.size);
      offset = free_in_file_.take(chunk.size, page_);
    }
    chunk.offset = *offset;
    void* base = mmap(nullptr, chunk.size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor,
                      static_cast<off_t>(chunk.offset));
    if (base == MAP_FAILED) {
      const std::string reason = system_reason();
      free_in_file_.give(chunk.offset, chunk.size);
      fail(WEFT_ERR_NO_MEM, "cannot map {} bytes of shared memory: {}; check 'ulimit -v'",
           chunk.size, reason);
    }
    chunk.base = static_cast<std::byte*>(base);
    chunk.free.give(address(base), chunk.size);
    return *chunks_.insert(first_chunk_after(base), std::move(chunk));
  }

  std::uint64_t page_ = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  weft_shared file_{0, 0, 0, -1};
  std::uint64_t file_size_ = 0;
  FreeRanges free_in_file_;
  std::vector<Chunk> chunks_;  ///< In order of address.
  std::unordered_map<const std::byte*, std::uint64_t> sizes_;
  std::uint64_t allocated_ = 0;
};

Immortal<OwnSegment> own_segment;

}  // namespace

void* allocate_shareable(std::size_t size, std::size_t alignment) {
  return own_segment->allocate(size, alignment);
}

bool free_shareable(void* memory) {
  return own_segment->free(static_cast<std::byte*>(memory));
}

std::optional<weft_shared> locate_shareable(const void* memory, std::size_t size) {
  return own_segment->locate(memory, size);
}

void* own_address(const weft_shared& shared) {
  return own_segment->find(shared);
}

const weft_memory_services memory_services{
    .size = sizeof(weft_memory_services),
    .allocate =
        [](std::size_t size, std::size_t alignment, void** memory) {
          return guarded([&] { *memory = allocate_shareable(size, alignment); });
        },
    .free = [](void* memory) { or_fatal([&] { free_shareable(memory); }); },
    .capacity = [] { return or_fatal(memory_capacity); },
    .locate = [](const void* memory, std::size_t size, weft_shared* shared) -> int {
      const std::optional<weft_shared> found = locate_shareable(memory, size);
      if (found) {
        *shared = *found;
      }
      return found ? 1 : 0;
    },
    .map = [](const weft_shared* shared, std::size_t size,
              void** memory) { return guarded([&] { *memory = map_shared(*shared, size); }); },
    .unmap = [](void* memory) { or_fatal([&] { unmap_shared(memory); }); },
};

}  // namespace weft
