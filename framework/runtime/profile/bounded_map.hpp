// A hash table that never forgets and has a fixed limit, for a profile that must not grow with its
// run. A program's work pushes it out of the caches between calls, so what is in use lies together.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace weft {

/// `Key` has `hash()` and `==`. Zeros are an empty table, and its unused part takes no memory.
template <class Key, class Value, std::uint16_t capacity>
class BoundedMap {
 public:
  std::size_t room() const { return capacity - size_; }

  Value* find(const Key& key) {
    const std::uint16_t number = slot_for(key);
    return number != 0 ? &entries_[number - 1].value : nullptr;
  }
  /// There must be room, and the key must be new. Values never move.
  Value& add(const Key& key, const Value& value) {
    if (size_ >= (mask_ + 1) / 2) {
      grow();
    }
    entries_[size_] = {key, value};
    slot_for(key) = ++size_;
    return entries_[size_ - 1].value;
  }

 private:
  struct Entry {
    Key key;
    Value value;
  };

  std::uint16_t& slot_for(const Key& key) {
    std::size_t index = key.hash() * 0x9e3779b97f4a7c15 >> 40U & mask_;
    while (slots_[index] != 0 && !(entries_[slots_[index] - 1].key == key)) {
      index = (index + 1) & mask_;
    }
    return slots_[index];
  }

  [[gnu::cold]] void grow() {
    mask_ = std::max(2 * mask_ + 1, 127U);
    std::fill_n(slots_.begin(), mask_ + 1, 0);
    for (std::uint16_t index = 0; index < size_; ++index) {
      slot_for(entries_[index].key) = index + 1;
    }
  }

  std::uint16_t size_;
  std::uint32_t mask_;
  /// The numbers of entries, from 1. Only those up to `mask_` are in use.
  std::array<std::uint16_t, std::bit_ceil(2U * capacity)> slots_;
  std::array<Entry, capacity> entries_;
};

}  // namespace weft
