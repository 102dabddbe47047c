// Finishing the work of one user of the library, and no other's. Afterwards none of its buffers is
// touched again, and no process counts on this one for its sake.
#pragma once

#include <functional>

#include "support/ref.hpp"

namespace weft {

/// Waits only for ranks that the session's unfinished work involves.
void finish_session(const Counted& session);
/// Collective over the job.
void finish_world();

/// Runs a step of finalizing. If it fails for want of a peer the job ends, whatever the error
/// handler: the rank could neither go on nor try again, and others may be waiting for it.
void end_job_on_loss(const std::function<void()>& step);

}  // namespace weft
