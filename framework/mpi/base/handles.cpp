// The slow paths of a handle table.
#include "mpi/base/handles.hpp"

#include <algorithm>
#include <weft/error.hpp>

#include "mpi/base/locks.hpp"
#include "support/immortal.hpp"

namespace weft {

void HandleSlots::grow() {
  const TablesLock lock;
  const std::uint32_t old_size = slots_ != no_slots.data() ? mask_ + 1 : 0;
  if (old_size > index_mask) {
    fail(WEFT_ERR_OTHER, "the limit of {} live objects of one kind is reached; free some",
         old_size - first_free_index - resting_slots);
  }
  const std::uint32_t first_new = std::max(old_size, first_free_index);
  const std::uint32_t size = 2 * first_new;
  // A thread without the gate may still be reading the old slots, so all are kept.
  static constinit Immortal<std::vector<std::vector<Slot>>> kept;
  Slot* slots = kept->emplace_back(size).data();
  std::copy_n(slots_, old_size, slots);
  const std::uint32_t kind = static_cast<std::uint32_t>(kind_) << (index_bits + generation_bits);
  for (std::uint32_t index = old_size; index < size; ++index) {
    slots[index] = {nullptr, (kind | index) ^ vacant, index + 1};
  }
  // New slots have no stale handles, so they go first.
  slots[size - 1].next_free = oldest_free_;
  oldest_free_ = first_new;
  if (free_count_ == 0) {
    newest_free_ = size - 1;
  }
  free_count_ += size - first_new;
  std::atomic_ref(slots_).store(slots, std::memory_order_release);
  std::atomic_ref(mask_).store(size - 1, std::memory_order_release);
}

void HandleSlots::predefine(std::uintptr_t handle, void* object) {
  const TablesLock lock;
  if (slots_ == no_slots.data()) {
    grow();
  }
  slots_[handle] = {object, static_cast<std::uint32_t>(handle) ^ (object != nullptr ? 0 : vacant),
                    0};
}

std::vector<std::uint32_t> HandleSlots::live() const {
  const TablesLock lock;
  std::vector<std::uint32_t> handles;
  for (std::uint32_t index = first_free_index; index <= mask_; ++index) {
    if ((slots_[index].handle & index_mask) == index) {
      handles.push_back(slots_[index].handle);
    }
  }
  return handles;
}

}  // namespace weft
