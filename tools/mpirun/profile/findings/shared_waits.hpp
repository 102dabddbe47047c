// The findings that blame no one.
#pragma once

#include <vector>

#include "profile/findings/delays.hpp"
#include "profile/findings/findings.hpp"

namespace weft::mpirun {

/// Adds the collective calls in which all members waited about equally long.
void find_shared_waits(const JobSummary& job, const JobDelays& delays,
                       std::vector<Finding>& findings);

}  // namespace weft::mpirun
