// From the ledgers on a board to profiles. It is done on the ranks' own machine, which has their
// clock and their programs, and works as well after their death.
#pragma once

#include <span>
#include <vector>

#include "observe/board.hpp"
#include "profile/profile.hpp"

namespace weft::mpirun {

/// `file` is the board's. Ranks that keep no ledger are left out. One that has not finalized is
/// taken to have run until now. If `only` has any ranks, in order, no other notice is touched.
std::vector<RankProfile> read_profiles(int file, std::span<const Notice> notices,
                                       std::span<const int> only = {});

}  // namespace weft::mpirun
