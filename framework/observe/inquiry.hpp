// A monitor's way to ask the ranks on its boards what they are doing.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>

#include "observe/board.hpp"
#include "observe/snapshot.hpp"

namespace weft {

struct Respondent {
  Notice* notice = nullptr;
  /// Of the process that uses MPI, or 0. By it a stopped or dead rank is known, and not waited for.
  pid_t pid = 0;
  /// The caller fills in `stage` and `running`, and `inquire` the rest.
  RankSnapshot* snapshot = nullptr;
};

/// Asks all at once, and returns when each has answered or cannot, or after `patience`. A rank with
/// a CPU answers within a millisecond or so, or after 200 if a call is too busy to pause. Several
/// threads may inquire at a time.
void inquire(std::span<const Respondent> ranks, std::chrono::milliseconds patience);

}  // namespace weft
