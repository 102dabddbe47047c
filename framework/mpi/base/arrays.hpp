// Arrays that are `int` in a plain call and 64 bits wide in its `_c` form, so that each call is
// written once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft {

/// A view of the caller's counts or displacements. Its length is known from the call.
class CountArray {
 public:
  CountArray() = default;
  CountArray(const int* values) : values_(values) {}
  CountArray(const std::int64_t* values) : values_(values), wide_(true) {}

  std::int64_t operator[](std::size_t index) const {
    return wide_ ? static_cast<const std::int64_t*>(values_)[index]
                 : static_cast<const int*>(values_)[index];
  }
  bool null() const { return values_ == nullptr; }
  bool wide() const { return wide_; }

 private:
  const void* values_ = nullptr;
  bool wide_ = false;
};

}  // namespace weft
