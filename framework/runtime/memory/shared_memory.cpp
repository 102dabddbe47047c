// The allocator that divides this process's segment. The file is mapped a chunk at a time; all of
// it that is not allocated reads as zeros.
#include "runtime/memory/shared_memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>
#include <vector>
#include <weft/plugin.hpp>

#include "runtime/memory/free_ranges.hpp"
#include "runtime/memory/lasting_memory.hpp"
#include "runtime/memory/segment.hpp"
#include "runtime/memory/shared_snapshot.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

class OwnSegment {
 public:
  void* allocate(std::uint64_t size, std::uint64_t alignment, AtFork at_fork) {
    const std::lock_guard lock(mutex_);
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
      if (void* memory = serves(chunk, at_fork) ? allocate_in(chunk, size, alignment) : nullptr) {
        return memory;
      }
    }
    const std::uint64_t slack = alignment > page_ ? alignment : 0;
    return allocate_in(add_chunk(round_up(size + slack, page_), at_fork), size, alignment);
  }

  /// 0 unless `memory` is the start of an allocation.
  std::uint64_t size_of(const std::byte* memory) const {
    const auto allocation = sizes_.find(memory);
    return allocation != sizes_.end() ? allocation->second : 0;
  }

  bool free(std::byte* memory) {
    const std::lock_guard lock(mutex_);
    const auto allocation = sizes_.find(memory);
    if (allocation == sizes_.end()) {
      return false;
    }
    const std::uint64_t size = allocation->second;
    sizes_.erase(allocation);
    allocated_ -= size;
    const auto chunk = chunk_holding(memory, size);
    chunk->allocated -= size;
    if (belongs_to_parent(*chunk)) {
      return true;
    }
    if (chunk->allocated == 0 && !is_worth_keeping(*chunk)) {
      if (chunk->in_file) {
        clear(*chunk, chunk->base, chunk->size);
        file_.give({chunk->offset, chunk->size});
      }
      munmap(chunk->base, chunk->size);
      chunks_.erase(chunk);
    } else {
      clear(*chunk, memory, size);
      chunk->free.give(address(memory), size);
    }
    return true;
  }

  std::optional<weft_shared> locate(const void* memory, std::uint64_t size) {
    const auto chunk = chunk_holding(memory, size);
    if (chunk == chunks_.end() || !chunk->in_file) {
      return std::nullopt;
    }
    weft_shared shared = file_.start();
    shared.offset = chunk->offset + (address(memory) - address(chunk->base));
    return shared;
  }

  void* find(const weft_shared& shared) const {
    if (shared.segment == file_.start().segment) {
      for (const Chunk& chunk : chunks_) {
        if (shared.offset - chunk.offset < chunk.size && chunk.in_file) {
          return chunk.base + (shared.offset - chunk.offset);
        }
      }
    }
    return nullptr;
  }

  int descriptor() const { return file_.start().descriptor; }
  bool is_open() const { return file_.is_open(); }

  /// Any thread may fork, inside MPI or not. The chunks stay as they are until `after_fork`.
  void before_fork() {
    mutex_.lock();
    note_fork_begins();
    std::vector<Snapshot::Part> parts;
    for (const Chunk& chunk : chunks_) {
      if (chunk.at_fork == AtFork::copied && chunk.in_file) {
        parts.push_back({chunk.base, chunk.size, chunk.offset});
      }
    }
    snapshot_.emplace(is_open() ? descriptor() : -1, parts);
  }

  void after_fork() {
    snapshot_.reset();
    note_fork_ends();
    mutex_.unlock();
  }

  void after_fork_in_child() {
    note_forked_child();
    if (snapshot_) {
      snapshot_->install();
    }
    forked_ = descriptor() >= 0;
    for (Chunk& chunk : chunks_) {
      chunk.in_file = belongs_to_parent(chunk);
    }
    after_fork();
  }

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

  static constexpr std::uint64_t cache_line = 64;
  /// Chunks double up to this size; only one large allocation makes a larger one.
  static constexpr std::uint64_t largest_common_chunk = 16 * segment_granule;
  /// A freed block smaller than this is zeroed, and its pages go back along with its chunk.
  static constexpr std::uint64_t smallest_hole = std::uint64_t{64} << 10U;

  static std::uint64_t address(const void* memory) {
    return reinterpret_cast<std::uintptr_t>(memory);
  }

  /// The file stays the parent's. A child's copies, and all that it allocates, are private memory.
  bool belongs_to_parent(const Chunk& chunk) const {
    return forked_ && chunk.at_fork == AtFork::shared;
  }
  bool serves(const Chunk& chunk, AtFork at_fork) const {
    return chunk.at_fork == (forked_ ? AtFork::copied : at_fork);
  }

  /// One small chunk stays, so that allocating and freeing in turn need no system call.
  bool is_worth_keeping(const Chunk& empty) const {
    return empty.size == segment_granule &&
           std::none_of(chunks_.begin(), chunks_.end(), [&](const Chunk& other) {
             return &other != &empty && other.at_fork == empty.at_fork && other.allocated == 0;
           });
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
        madvise(chunk.base + first, last - first, chunk.in_file ? MADV_REMOVE : MADV_DONTNEED) ==
            0) {
      std::memset(memory, 0, first - start);
      std::memset(chunk.base + last, 0, start + size - last);
    } else {
      std::memset(memory, 0, size);
    }
  }

  Chunk& add_chunk(std::uint64_t least, AtFork at_fork) {
    const std::uint64_t wanted =
        round_up(std::max(least, std::min(allocated_, largest_common_chunk)), segment_granule);
    // Under `ulimit -f`, the file is kept for what must be shared.
    const bool in_file = !forked_ && (at_fork == AtFork::shared || file_.has_room_to_spare(wanted));
    const SegmentFile::Range range =
        in_file ? file_.take(least, wanted) : SegmentFile::Range{0, wanted};
    void* base = mmap(nullptr, range.size, PROT_READ | PROT_WRITE,
                      in_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                      in_file ? descriptor() : -1, static_cast<off_t>(range.offset));
    if (base == MAP_FAILED) {
      const std::string reason = system_reason();
      if (in_file) {
        file_.give(range);
      }
      fail(WEFT_ERR_NO_MEM, "cannot map {} bytes of shared memory: {}; check 'ulimit -v'",
           range.size, reason);
    }
    Chunk chunk{.size = range.size,
                .offset = range.offset,
                .at_fork = forked_ ? AtFork::copied : at_fork,
                .in_file = in_file};
    chunk.base = static_cast<std::byte*>(base);
    chunk.free.give(address(base), chunk.size);
    return *chunks_.insert(first_chunk_after(base), std::move(chunk));
  }

  std::uint64_t page_ = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  SegmentFile file_;
  std::vector<Chunk> chunks_;  ///< In order of address.
  std::unordered_map<const std::byte*, std::uint64_t> sizes_;
  std::uint64_t allocated_ = 0;
  /// Keeps a fork, which does not take the gate, from meeting a change half made.
  std::mutex mutex_;
  std::optional<Snapshot> snapshot_;
  bool forked_ = false;
};

Immortal<OwnSegment> own_segment;

/// Registered as the library loads, so that the program's own handlers run before the copy is taken
/// and after it is in place.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { or_fatal([] { own_segment->before_fork(); }); }, [] { own_segment->after_fork(); },
    [] {
      own_segment->after_fork_in_child();
      // The child may free its copies, and a thread that held the gate is not there.
      gate_mode = GateMode::open;
    });

}  // namespace

void* allocate_shareable(std::size_t size, std::size_t alignment, AtFork at_fork) {
  void* const memory = own_segment->allocate(size, alignment, at_fork);
  pledge_allocation({memory, size});
  return memory;
}

bool free_shareable(void* memory) {
  revoke_pledges({memory, own_segment->size_of(static_cast<std::byte*>(memory))});
  return own_segment->free(static_cast<std::byte*>(memory));
}

std::optional<weft_shared> locate_shareable(const void* memory, std::size_t size) {
  return own_segment->locate(memory, size);
}

bool program_closed_descriptors() {
  return !own_segment->is_open();
}

void* own_address(const weft_shared& shared) {
  return own_segment->find(shared);
}

}  // namespace weft
