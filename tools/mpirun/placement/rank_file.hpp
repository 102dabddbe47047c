// Open MPI's rank files: lines of "rank N=HOST slot=CORES".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/places.hpp"

namespace weft::mpirun {

/// Some cores, by hwloc's logical numbers.
struct CoreChoice {
  std::optional<int> package;  ///< If there is one, the cores are counted within it.
  std::vector<int> cores;      ///< Empty for all.
};

/// What follows "slot=": cores as in "0-2,5", a package's as in "1:0-2" or "1:*", or whole packages
/// as in "S0-1". Semicolons join several.
std::vector<CoreChoice> parse_slot_list(const std::string& text);

/// The seats of the first `ranks` ranks, or of all that the file has. Hosts are as it names them.
std::vector<Seat> read_rank_file(const std::string& path, std::optional<long> ranks);

}  // namespace weft::mpirun
