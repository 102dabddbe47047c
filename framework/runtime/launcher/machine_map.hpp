// Where the launcher says that the job's ranks run.
#pragma once

#include <optional>
#include <vector>

#include "runtime/launcher/locality.hpp"

namespace weft::launcher {

/// The ranks on this machine, sorted.
std::vector<int> local_ranks();
/// Its nodes are the machines, in the launcher's order. There is none unless the launcher gives
/// each of the job's `ranks` one place, and agrees with its own `local_ranks`.
std::optional<Locality> machine_map(int ranks);

}  // namespace weft::launcher
