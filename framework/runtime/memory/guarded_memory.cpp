// Red zones and a quarantine for shareable memory, as the checkers keep them for malloc's.
#include "runtime/memory/guarded_memory.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_set>
#include <weft/error.hpp>

#include "runtime/checkers/checkers.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

constexpr std::size_t least_checked_alignment = 64;
constexpr std::size_t red_zone = 4096;
constexpr std::size_t quarantine_size = std::size_t{64} << 20U;

/// Complemented, or a leak checker would take them for pointers.
Immortal<std::unordered_set<std::uintptr_t>> checked_addresses;

std::uintptr_t disguised(const void* memory) {
  return ~reinterpret_cast<std::uintptr_t>(memory);
}

/// Gives the caller a frame pointer, which is all that a sanitizer follows from malloc and free.
[[gnu::always_inline]] inline void keep_frame_pointer() {
  asm volatile("" : : "r"(__builtin_frame_address(0)));
}

struct GuardedBlock {
  weft_run whole;
  weft_run usable;

  void guard() const {
    auto* const begin = static_cast<std::byte*>(whole.base);
    const auto front = static_cast<std::size_t>(static_cast<std::byte*>(usable.base) - begin);
    forbid_access({begin, front});
    forbid_access({begin + front + usable.size, whole.size - front - usable.size});
  }
};

/// A fork copies whole pages, so the guards are lifted while any thread forks.
struct GuardedBlocks {
  std::mutex changing;
  std::map<const void*, GuardedBlock> in_use;
  std::deque<weft_run> quarantine;
  std::size_t quarantined_bytes = 0;
};
Immortal<GuardedBlocks> guarded_blocks;

void lift_guards() {
  guarded_blocks->changing.lock();
  for (const auto& [base, block] : guarded_blocks->in_use) {
    allow_access(block.whole);
  }
  std::ranges::for_each(guarded_blocks->quarantine, allow_access);
}

void restore_guards() {
  for (const auto& [base, block] : guarded_blocks->in_use) {
    block.guard();
  }
  std::ranges::for_each(guarded_blocks->quarantine, forbid_access);
  guarded_blocks->changing.unlock();
}

}  // namespace

void* allocate_checked(std::size_t size, std::size_t alignment) {
  keep_frame_pointer();
  void* memory = nullptr;
  // A sanitizer ends the process rather than refuse.
  if (std::max(size, alignment) > memory_capacity() ||
      posix_memalign(&memory, std::max(alignment, least_checked_alignment), size) != 0) {
    fail(WEFT_ERR_NO_MEM,
         "cannot allocate {} bytes: this machine or container has {} bytes of memory",
         std::max(size, alignment), memory_capacity());
  }
  checked_addresses->insert(disguised(memory));
  return memory;
}

bool free_checked(void* memory) {
  keep_frame_pointer();
  if (checked_addresses->erase(disguised(memory)) == 0) {
    return false;
  }
  std::free(memory);
  return true;
}

void* allocate_guarded(std::size_t size, std::size_t alignment, AtFork at_fork) {
  // Later than the segment's handlers, so these run before its copy and after it.
  [[maybe_unused]] static const int handlers =
      pthread_atfork(lift_guards, restore_guards, restore_guards);
  const std::size_t front = std::max(alignment, red_zone);
  const std::size_t total = front + (size + 2 * red_zone - 1) / red_zone * red_zone;
  auto* const whole = static_cast<std::byte*>(allocate_shareable(total, alignment, at_fork));
  const GuardedBlock block{{whole, total}, {whole + front, size}};
  const std::lock_guard lock(guarded_blocks->changing);
  guarded_blocks->in_use.emplace(block.usable.base, block);
  block.guard();
  return block.usable.base;
}

void free_guarded(void* memory) {
  GuardedBlocks& blocks = *guarded_blocks;
  const std::lock_guard lock(blocks.changing);
  const weft_run freed = blocks.in_use.extract(memory).mapped().whole;
  forbid_access(freed);
  blocks.quarantine.push_back(freed);
  blocks.quarantined_bytes += freed.size;
  while (blocks.quarantined_bytes > quarantine_size) {
    const weft_run oldest = blocks.quarantine.front();
    blocks.quarantine.pop_front();
    blocks.quarantined_bytes -= oldest.size;
    allow_access(oldest);
    free_shareable(oldest.base);
  }
}

}  // namespace weft
