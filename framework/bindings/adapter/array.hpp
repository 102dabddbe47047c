// An array argument in another representation, for the length of one call.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

namespace weft::adapter {

/// `Conversion::in` makes each element, and unless the caller's are constant `Conversion::out`
/// writes it back. A null array stays null, for the call to complain about.
template <class Conversion, class Given>
class ConvertedArray {
 public:
  using Element = decltype(Conversion::in(std::declval<Given&>()));

  ConvertedArray(Given* given, std::int64_t length)
      : given_(given), length_(given != nullptr ? std::max<std::int64_t>(length, 0) : 0) {
    if (length_ > std::ssize(few_)) {
      many_ = std::make_unique_for_overwrite<Element[]>(length_);
    }
    std::transform(given_, given_ + length_, elements(),
                   [](Given& each) { return Conversion::in(each); });
  }
  ConvertedArray(const ConvertedArray&) = delete;
  ~ConvertedArray() {
    if constexpr (!std::is_const_v<Given>) {
      for (std::int64_t index = 0; index < length_; ++index) {
        Conversion::out(elements()[index], given_[index]);
      }
    }
  }

  operator Element*() { return given_ != nullptr ? elements() : nullptr; }

 private:
  Element* elements() { return many_ ? many_.get() : few_.data(); }

  Given* given_;
  std::int64_t length_;
  std::array<Element, 64> few_;
  std::unique_ptr<Element[]> many_;
};

}  // namespace weft::adapter
