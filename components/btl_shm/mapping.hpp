// A part of a peer's memory, for as long as it is mapped here.
#pragma once

#include <weft/services/memory.h>

#include <memory>
#include <weft/plugin.hpp>

namespace weft::shm {

struct Unmapper {
  void operator()(void* memory) const { host->memory->unmap(memory); }
};
using Mapping = std::unique_ptr<void, Unmapper>;

inline Mapping map_part(weft_shared whole, std::size_t offset, std::size_t size) {
  whole.offset += offset;
  void* memory = nullptr;
  check(host->memory->map(&whole, size, &memory));
  return Mapping(memory);
}

}  // namespace weft::shm
