// The slow paths of a handle table.
#include "mpi/base/handles.hpp"

#include <algorithm>
#include <weft/error.hpp>

#include "mpi/base/locks.hpp"

namespace weft {

void HandleSlots::grow() {
  const TablesLock lock;
  const std::uint32_t first_new = std::max(size_, first_free_index);
  const std::uint32_t added = std::max(first_new - first_free_index, 2 * resting_slots);
  const std::uint32_t size = std::min(first_new + added, index_mask + 1);
  if (size == size_) {
    fail(WEFT_ERR_OTHER, "the limit of {} live objects of one kind is reached; free some",
         size - first_free_index - resting_slots);
  }
  auto* slots = new Slot[size]{};
  std::copy_n(slots_, size_, slots);
  const std::uint32_t kind = static_cast<std::uint32_t>(kind_) << (index_bits + generation_bits);
  for (std::uint32_t index = first_new; index < size; ++index) {
    slots[index] = {nullptr, kind | index, index + 1};
  }
  // New slots have no stale handles, so they go first.
  slots[size - 1].next_free = oldest_free_;
  oldest_free_ = first_new;
  if (free_count_ == 0) {
    newest_free_ = size - 1;
  }
  free_count_ += size - first_new;
  delete[] slots_;
  slots_ = slots;
  size_ = size;
}

void HandleSlots::predefine(std::uintptr_t handle, void* object) {
  const TablesLock lock;
  if (size_ == 0) {
    grow();
  }
  slots_[handle] = {object, static_cast<std::uint32_t>(handle), 0};
}

std::vector<std::uint32_t> HandleSlots::live() const {
  const TablesLock lock;
  std::vector<std::uint32_t> handles;
  for (std::uint32_t index = first_free_index; index < size_; ++index) {
    if (slots_[index].object != nullptr) {
      handles.push_back(slots_[index].handle);
    }
  }
  return handles;
}

}  // namespace weft
