// Who allocates from the segment and who from the heap, and what a fork does with both.
#include "runtime/memory/shared_memory.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>
#include <weft/plugin.hpp>

#include "runtime/memory/heap.hpp"
#include "runtime/memory/lasting_memory.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Any thread may fork, without the gate, and must not meet a change half made. Nothing else
/// contends for this, so unlocking is a plain store, and a waiter looks again now and then.
class ForkLock {
 public:
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire))
      [[unlikely]] {
        usleep(20);
      }
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_ = false;
};

struct OwnMemory {
  ForkLock lock;
  bool heap_is_pledged = false;
  OwnSegment segment;
  Heap heap{segment};
  /// Of what `allocate_shareable` has handed out.
  std::unordered_map<const void*, std::uint64_t> sizes;
};
Immortal<OwnMemory> own_memory;

void prepare_for_fork() {
  own_memory->lock.lock();
  note_fork_begins();
  or_fatal([] { own_memory->segment.before_fork(); });
}

void resume_parent() {
  own_memory->segment.after_fork_in_parent();
  note_fork_ends();
  own_memory->lock.unlock();
}

void resume_child() {
  note_forked_child();
  own_memory->segment.after_fork_in_child();
  note_fork_ends();
  own_memory->lock.unlock();
  // The child may free its copies, and a thread that held the gate is not there.
  open_gate_after_fork();
}

/// Registered as the library loads, so that the program's own handlers run before the copy is taken
/// and after it is in place.
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(prepare_for_fork, resume_parent, resume_child);

std::byte* allocate_zeroed(std::uint64_t size, std::uint64_t alignment, AtFork at_fork) {
  alignment = std::max(alignment, OwnSegment::cache_line);
  size = std::max(size, round_up(std::max<std::uint64_t>(size, 1), OwnSegment::cache_line));
  const std::lock_guard lock(own_memory->lock);
  std::byte* memory = nullptr;
  try {
    memory = own_memory->segment.allocate(size, alignment, at_fork);
  } catch (const Error&) {
    own_memory->heap.trim();
    memory = own_memory->segment.allocate(size, alignment, at_fork);
  }
  own_memory->sizes.emplace(memory, size);
  return memory;
}

}  // namespace

[[gnu::noinline]] void* allocate_shareable(std::size_t size, std::size_t alignment,
                                           AtFork at_fork) {
  void* const memory = allocate_zeroed(size, alignment, at_fork);
  pledge_allocation({memory, size});
  return memory;
}

[[gnu::noinline]] bool free_shareable(void* memory) {
  const auto allocation = own_memory->sizes.find(memory);
  if (allocation == own_memory->sizes.end()) {
    return false;
  }
  const weft_run whole{memory, allocation->second};
  revoke_pledges(whole);
  const std::lock_guard lock(own_memory->lock);
  own_memory->sizes.erase(memory);
  own_memory->segment.free(whole);
  return true;
}

void* allocate_for_program(std::size_t size, std::size_t alignment) {
  if (!Heap::serves(size, alignment)) [[unlikely]] {
    return allocate_shareable(size, alignment, AtFork::copied);
  }
  void* memory = nullptr;
  {
    const std::lock_guard lock(own_memory->lock);
    memory = own_memory->heap.allocate(size, alignment);
  }
  if (own_memory->heap_is_pledged) [[unlikely]] {
    pledge_allocation({memory, size});
  }
  return memory;
}

bool free_for_program(void* memory) {
  if (own_memory->heap_is_pledged) [[unlikely]] {
    revoke_pledges({memory, own_memory->heap.size_of(memory)});
  }
  {
    const std::lock_guard lock(own_memory->lock);
    if (own_memory->heap.free(memory)) [[likely]] {
      return true;
    }
  }
  return free_shareable(memory);
}

void pledge_program_memory() {
  if (!own_memory->heap_is_pledged) {
    own_memory->heap_is_pledged = true;
    own_memory->heap.visit_blocks_in_use(pledge_allocation);
  }
}

std::optional<weft_shared> locate_shareable(const void* memory, std::size_t size) {
  return own_memory->segment.locate(memory, size);
}

bool program_closed_descriptors() {
  return !own_memory->segment.is_open();
}

void* own_address(const weft_shared& shared) {
  return own_memory->segment.find(shared);
}

}  // namespace weft
