// Holds the one block of spare memory.
#include "support/spare_memory.hpp"

#include <atomic>
#include <cstdlib>

namespace weft {
namespace {

void replace_spare_memory(void* block) {
  static constinit std::atomic<void*> spare = nullptr;
  std::free(spare.exchange(block));
}

}  // namespace

void set_memory_aside() {
  replace_spare_memory(std::malloc(std::size_t{2} << 20U));
}

void release_spare_memory() {
  replace_spare_memory(nullptr);
}

}  // namespace weft
