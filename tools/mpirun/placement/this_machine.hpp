// The layout of a job that mpirun runs on this machine alone.
#pragma once

#include <vector>

#include "command/command.hpp"
#include "placement/cpus.hpp"

namespace weft::mpirun {

struct Layout {
  Cpus usable;              ///< The job's, and those of the jobs that it spawns.
  std::vector<Cpus> ranks;  ///< Empty if they are not bound.
  int slots = 0;

  /// The CPUs for which the ranks compete, by which they judge whether to yield.
  std::size_t cpus_to_share() const;
};

/// Gives every program its count of ranks, and prints what the user wants displayed. Throws a
/// Failure if what was asked for cannot be met. The hosts must be settled.
Layout lay_out(Command& command);

/// For an mpirun that only serves a program's spawns.
Layout layout_without_ranks();

}  // namespace weft::mpirun
