// Spawning is asking the launcher for a job, and then accepting it at a port of its own.
#pragma once

#include <weft/dpm.h>

#include <span>

#include "sockets.hpp"

namespace weft::dpm {

/// Returns the socket to the new job's rank 0. Throws MPI_ERR_SPAWN.
Descriptor start_children(std::span<const weft_dpm_command> commands,
                          const std::vector<Address>& addresses, std::chrono::seconds patience);

}  // namespace weft::dpm
