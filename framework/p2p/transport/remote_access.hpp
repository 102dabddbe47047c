// Direct access to peers' memory, for components.
#pragma once

#include <weft/services/remote.h>

#include <cstdint>
#include <string>

namespace weft {

extern const weft_remote_services remote_services;

/// The operations that a btl has taken on.
struct RemoteAccesses {
  std::uint64_t puts = 0;
  std::uint64_t gets = 0;
  std::uint64_t atomics = 0;
};

/// All that there have ever been, by the btl of that name.
RemoteAccesses& remote_accesses_over(const std::string& btl);

}  // namespace weft
