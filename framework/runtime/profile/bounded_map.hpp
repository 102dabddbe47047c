// A hash table that never grows or forgets, for a profile that must not grow with its run.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace weft {

/// `Key` has `hash()` and `==`. Zeros are an empty table, so one that is never used takes no
/// memory.
template <class Key, class Value, std::size_t capacity>
class BoundedMap {
 public:
  std::size_t room() const { return capacity - size_; }

  Value* find(const Key& key) {
    Slot& slot = slot_for(key);
    return slot.used ? &slot.value : nullptr;
  }
  /// There must be room, and the key must be new.
  Value& add(const Key& key, const Value& value) {
    ++size_;
    return (slot_for(key) = {key, value, true}).value;
  }

 private:
  struct Slot {
    Key key;
    Value value;
    bool used;
  };
  static constexpr std::size_t slot_count = std::bit_ceil(capacity + capacity / 2);

  Slot& slot_for(const Key& key) {
    std::size_t index = key.hash() * 0x9e3779b97f4a7c15 >> std::countl_zero(slot_count - 1);
    while (slots_[index].used && !(slots_[index].key == key)) {
      index = (index + 1) % slot_count;
    }
    return slots_[index];
  }

  std::size_t size_;
  std::array<Slot, slot_count> slots_;
};

}  // namespace weft
