// Finishing the work of one user of the library, and no other's. Afterwards none of its buffers is
// touched again, and no process counts on this one for its sake.
#pragma once

#include "support/ref.hpp"

namespace weft {

/// Waits only for ranks that the session's unfinished work involves.
void finish_session(const Counted& session);
/// Collective over the job.
void finish_world();

}  // namespace weft
