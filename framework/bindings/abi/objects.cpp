// The table that finds a predefined handle by its object's address.
#include "abi/objects.hpp"

namespace weft::abi {
namespace {

/// The slot that holds this address, or else the free one where it belongs.
Object& slot_for(const void* address) {
  std::size_t slot = first_slot(address);
  while (objects[slot].address != address && objects[slot].address != nullptr) {
    slot = (slot + 1) % objects.size();
  }
  return objects[slot];
}

}  // namespace

constinit std::array<Object, 512> objects{};

void know_objects(std::initializer_list<Object> all) {
  for (const Object& object : all) {
    slot_for(object.address) = object;
  }
}

long search_objects(const void* handle) {
  const Object& object = slot_for(handle);
  return object.address != nullptr ? object.number : reinterpret_cast<long>(handle);
}

}  // namespace weft::abi
