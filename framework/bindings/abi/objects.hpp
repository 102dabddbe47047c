// Handles in an ABI whose predefined ones are the addresses of exported objects. An executable may
// have its own copy of an object, so the addresses are known only once the library is loaded.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

namespace weft::abi {

/// Any other handle is our number with this bit, which no address has.
inline constexpr std::uintptr_t made_mark = std::uintptr_t{1} << 52U;

struct Object {
  const char* address;
  long number;
};

/// An open hash table, filled before any program's code runs. No object is smaller than 256 bytes,
/// so those of one file never collide.
inline constinit std::array<Object, 512> objects{};

/// The slot that holds this address, or else the free one where it belongs.
inline Object& slot_for(const void* address) {
  std::size_t slot = (reinterpret_cast<std::uintptr_t>(address) >> 8U) % objects.size();
  while (objects[slot].address != address)
    [[unlikely]] {
      if (objects[slot].address == nullptr) {
        break;
      }
      slot = (slot + 1) % objects.size();
    }
  return objects[slot];
}

inline void know_objects(std::initializer_list<Object> all) {
  for (const Object& object : all) {
    slot_for(object.address) = object;
  }
}

/// An unknown address is given back as it is, for the call to complain about.
inline long number_of(const void* handle) {
  const auto bits = reinterpret_cast<std::uintptr_t>(handle);
  if ((bits & made_mark) != 0) {
    return static_cast<long>(bits ^ made_mark);
  }
  const Object& object = slot_for(handle);
  return object.address == handle ? object.number : static_cast<long>(bits);
}

}  // namespace weft::abi
