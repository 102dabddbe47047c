// Trying out whether there are descriptors and addresses to spare.
#include "system/limits.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <weft/descriptor.hpp>
#include <weft/error.hpp>

namespace weft {

void require_room_to_start() {
  constexpr std::size_t descriptors = 12;
  if (!has_spare_descriptors<descriptors>()) {
    fail(WEFT_ERR_OTHER, "starting needs {} free descriptors: {}", descriptors, system_reason());
  }
  // PMIx's thread takes a stack, and an arena of the C library's.
  constexpr std::size_t needed = std::size_t{160} << 20U;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    void* room = mmap(nullptr, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
      fail(WEFT_ERR_NO_MEM,
           "starting needs {} KiB of free addresses, and the limit for the whole process is {}; "
           "raise 'ulimit -v'",
           needed >> 10U, limit.rlim_cur >> 10U);
    }
    munmap(room, needed);
  }
}

}  // namespace weft
