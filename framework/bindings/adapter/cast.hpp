// Between numbers and handles, which are ints in some ABIs and pointers in others.
#pragma once

#include <cstdint>
#include <type_traits>

namespace weft::adapter {

template <class To, class From>
To cast(From value) {
  if constexpr (std::is_pointer_v<From>) {
    return cast<To>(reinterpret_cast<std::intptr_t>(value));
  } else if constexpr (std::is_pointer_v<To>) {
    return reinterpret_cast<To>(static_cast<std::intptr_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace weft::adapter
