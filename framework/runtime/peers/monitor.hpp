// Finding this rank's board. mpirun names its own in the environment. Under another launcher the
// first rank of each machine starts a collector, and tells the others of it after its record.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace weft {

/// Before this rank's record is made.
void seek_monitor();
/// What this rank publishes: its record, and then the address of any collector that it has started.
std::vector<std::byte> with_collector(std::span<const std::byte> record);
/// Once the ranks have exchanged their records. Every rank of the job calls it.
void meet_monitor();

}  // namespace weft
