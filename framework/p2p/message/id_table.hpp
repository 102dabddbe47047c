// Names for objects that another process refers to. A name that has outlived its object finds
// nothing, so a frame that comes late is harmless.
#pragma once

#include <cstdint>
#include <vector>

namespace weft {

/// A slot's index in the low half, and in the high half how often that slot had been used before.
using RequestId = std::uint64_t;

template <class T>
class IdTable {
 public:
  RequestId add(T& object) {
    if (first_free_ == slots_.size()) [[unlikely]] {
      slots_.push_back({.next_free = first_free_ + 1});
    }
    const std::uint32_t index = first_free_;
    Slot& slot = slots_[index];
    first_free_ = slot.next_free;
    slot.object = &object;
    return RequestId{slot.generation} << 32 | index;
  }

  /// Null unless the id is in use.
  T* find(RequestId id) const {
    const auto index = static_cast<std::uint32_t>(id);
    return index < slots_.size() && slots_[index].generation == id >> 32 ? slots_[index].object
                                                                         : nullptr;
  }

  /// The id must be in use.
  void remove(RequestId id) {
    const auto index = static_cast<std::uint32_t>(id);
    Slot& slot = slots_[index];
    slot = {nullptr, slot.generation + 1, first_free_};
    first_free_ = index;
  }

  /// `visit` may remove its object.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.object != nullptr) {
        visit(*slot.object);
      }
    }
  }

 private:
  struct Slot {
    T* object = nullptr;
    std::uint32_t generation = 0;
    std::uint32_t next_free = 0;
  };

  std::vector<Slot> slots_;
  /// The list of free slots ends with the index of the next slot to be made.
  std::uint32_t first_free_ = 0;
};

}  // namespace weft
