// Deciding from snapshots that jobs can never go on, and who waits for whom.
#pragma once

#include <vector>

#include "observe/snapshot.hpp"

namespace weft {

enum class Verdict : std::uint8_t {
  moving,     ///< Something has happened between the snapshots, or still may.
  undecided,  ///< They show the same standstill, but some thread has yet to look for work in it.
  deadlock
};

/// While it is `undecided`, ask again with the same `earlier`.
Verdict judge(Jobs earlier, Jobs later);

struct RankOfJob {
  const JobSnapshot* job;
  int rank;

  bool operator==(const RankOfJob&) const = default;
};

/// Ranks of which each waits for the next, and the last for the first.
using Cycle = std::vector<RankOfJob>;

/// At most one for each job, though it may pass through others.
std::vector<Cycle> find_cycles(Jobs jobs);

}  // namespace weft
