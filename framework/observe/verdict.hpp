// Deciding from snapshots that jobs can never go on.
#pragma once

#include "observe/snapshot.hpp"

namespace weft {

enum class Verdict : std::uint8_t {
  moving,     ///< Something has happened between the snapshots, or still may.
  undecided,  ///< They show the same standstill, but some thread has yet to look for work in it.
  deadlock
};

/// While it is `undecided`, ask again with the same `earlier`.
Verdict judge(Jobs earlier, Jobs later);

}  // namespace weft
