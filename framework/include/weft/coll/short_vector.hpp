// A list that needs no allocation while it is short.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace weft {

/// Holds up to `Usual` values in itself. Growing beyond its room moves the values.
template <class Value, std::size_t Usual>
class ShortVector {
  static_assert(std::is_trivial_v<Value>);

 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): then `ShortVector{}` would clear the room.
  ShortVector() {}
  /// The values are not initialised.
  explicit ShortVector(std::size_t size) { resize(size); }
  ShortVector(const ShortVector&) = delete;
  ShortVector& operator=(const ShortVector&) = delete;

  /// New values are not initialised.
  void resize(std::size_t size) {
    if (size > room_) [[unlikely]] {
      grow(std::max(size, 2 * room_));
    }
    size_ = size;
  }
  void push_back(const Value& value) {
    resize(size_ + 1);
    values_[size_ - 1] = value;
  }

  std::size_t size() const { return size_; }
  Value* data() { return values_; }
  Value& operator[](std::size_t index) { return values_[index]; }
  const Value& operator[](std::size_t index) const { return values_[index]; }

 private:
  [[gnu::noinline]] void grow(std::size_t room) {
    auto larger = std::make_unique_for_overwrite<Value[]>(room);
    std::copy_n(values_, size_, larger.get());
    allocated_ = std::move(larger);
    values_ = allocated_.get();
    room_ = room;
  }

  Value* values_ = usual_;
  std::size_t size_ = 0;
  std::size_t room_ = Usual;
  std::unique_ptr<Value[]> allocated_;
  Value usual_[Usual];
};

}  // namespace weft
