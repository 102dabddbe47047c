// A root's answers to weft_ps.
#pragma once

#include <string>
#include <vector>

#include "watch/watched_jobs.hpp"

namespace weft::mpirun {

/// Answers in the background until the process ends. Where the system has no socket or thread for
/// that, the jobs run unseen. `command` is as in a RootPlan.
void start_answering(WatchedJobs& jobs, std::vector<std::string> command);

}  // namespace weft::mpirun
