// From a rank's delays to the ranks that are at fault.
#pragma once

#include <vector>

#include "profile/findings/delays.hpp"

namespace weft::mpirun {

struct Blame {
  enum class Ground {
    /// They computed about that much longer just before the same collective calls.
    came_late,
    /// It waited for them, perhaps through other ranks, and they computed longer in all.
    computed_longer,
    /// They came last to calls that hold everyone, though they computed no longer in all.
    came_last,
  };

  const Delay* delay = nullptr;
  /// The part of the delay that they account for.
  double seconds = 0;
  std::vector<int> late_ranks;
  Ground ground = Ground::came_late;
};

/// Leaves out the delays for which the profile shows no rank to be at fault.
std::vector<Blame> blame_for(int waiter, const JobSummary& job, const JobDelays& delays);

/// Whether a loss of this size stands out from what scheduling alone does to a run.
bool matters(double seconds, const RankSummary& rank, double least_share = 0.05);

}  // namespace weft::mpirun
