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
[[gnu::visibility("hidden")]] extern std::array<Object, 512> objects;

inline std::size_t first_slot(const void* handle) {
  return (reinterpret_cast<std::uintptr_t>(handle) >> 8U) % objects.size();
}

void know_objects(std::initializer_list<Object> all);

/// An unknown address is given back as it is, for the call to complain about.
[[gnu::cold]] long search_objects(const void* handle);

inline long number_of(const void* handle) {
  if (const auto bits = reinterpret_cast<std::uintptr_t>(handle); (bits & made_mark) != 0) {
    return static_cast<long>(bits ^ made_mark);
  }
  const Object& object = objects[first_slot(handle)];
  return object.address == handle ? object.number : search_objects(handle);
}

}  // namespace weft::abi
