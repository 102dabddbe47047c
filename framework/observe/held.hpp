// The waits that may last only because `mpi_check` buffers no send, and has collectives
// synchronize. A deadlock with any of them is no ordinary one.
#pragma once

#include <cstdint>

namespace weft {

struct HeldWaits {
  std::int32_t for_sends = 0;
  std::int32_t for_collectives = 0;
};

/// Those of this process's threads.
inline constinit HeldWaits held_waits;

}  // namespace weft
