// An array that lies inside its owner while it is short, so that making a simple datatype takes one
// allocation.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace weft {

template <class T, std::size_t InlineSize>
class SmallArray {
 public:
  /// Called once. Elements of plain types start with no value.
  std::span<T> allocate(std::size_t size) {
    if (size > InlineSize) {
      allocated_ = std::make_unique_for_overwrite<T[]>(size);
    }
    size_ = size;
    return {allocated_ ? allocated_.get() : inline_.data(), size_};
  }

  std::span<const T> view() const {
    return {allocated_ ? allocated_.get() : inline_.data(), size_};
  }

 private:
  std::size_t size_ = 0;
  std::unique_ptr<T[]> allocated_;
  std::array<T, InlineSize> inline_;
};

}  // namespace weft
