// Opening components, so that the job is warned once of each that fails, however many of its ranks
// meet the failure.
#pragma once

#include <cstdint>
#include <vector>

#include "mca/framework.hpp"

namespace weft {

/// Opens a candidate unless that was tried before, and says whether it is open.
bool open_component(Candidate& candidate);

/// Warnings are held back until the ranks have met. These numbers stand for them in our record.
std::vector<std::uint64_t> held_warnings();
/// Prints those that no lower rank has. Later ones are printed at once, by the first rank on each
/// machine that meets them.
void release_warnings();

}  // namespace weft
