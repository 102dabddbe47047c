// The findings that blame no one.
#pragma once

#include <set>
#include <vector>

#include "profile/findings/delays.hpp"
#include "profile/findings/findings.hpp"

namespace weft::mpirun {

/// Adds the collective calls in which all members waited about equally long.
void find_shared_waits(const JobSummary& job, const JobDelays& delays,
                       std::vector<Finding>& findings);

/// Adds the waits that grow along a chain of ranks, each of which computes only once the one before
/// it has. Returns the ranks of those chains.
std::set<int> find_pipelines(const JobSummary& job, const JobDelays& delays,
                             std::vector<Finding>& findings);

}  // namespace weft::mpirun
