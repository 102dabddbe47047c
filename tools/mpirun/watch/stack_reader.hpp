// Getting the stacks of this node's ranks. Another process reads them, so no stop of a rank comes
// to the monitor's waitpid, and no program's file can crash it, or make it grow.
#pragma once

#include <span>

#include "picture/picture.hpp"
#include "ps/fields.hpp"

namespace weft::mpirun {

/// Gives each rank its stacks, or the reason why it has none.
void read_stacks(std::span<RankPicture* const> ranks, Deadline deadline);

}  // namespace weft::mpirun
