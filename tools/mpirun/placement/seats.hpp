// Turning the hosts as they were typed into those of the job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "command/command.hpp"

namespace weft::mpirun {

/// Gives the hosts of the scheduler's allocation, or else this machine. It may be slow.
using Allocation = std::function<std::vector<Host>()>;

/// Resolves "+nN", reads a rank file or a sequence of hosts into seats, merges repeated names, and
/// drops the hosts that are to have no ranks. A lone program's hosts become the job's. With seats,
/// every program has its count of ranks, and the job's hosts include those of the seats.
void settle_hosts(Command& command, const Allocation& allocation);

/// A line of --display allocation.
std::string describe_slots(const Host& host);

}  // namespace weft::mpirun
