// Memory that is set aside, because saying that there is none left takes some. It is never touched.
#pragma once

#include <atomic>
#include <cstdlib>

namespace weft {

inline constinit std::atomic<void*> spare_memory = nullptr;

inline void set_memory_aside() {
  constexpr std::size_t size = std::size_t{2} << 20U;
  std::free(spare_memory.exchange(std::malloc(size)));
}

inline void release_spare_memory() {
  std::free(spare_memory.exchange(nullptr));
}

}  // namespace weft
