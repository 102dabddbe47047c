// A job that is met through a port or a socket may have another launcher, and ours then hears
// nothing of its deaths. So each process watches such strangers itself: through the kernel on this
// machine, and elsewhere through a connection, whose loss its btl reports.
#pragma once

#include "mpi/group/group.hpp"

namespace weft {

/// Whether this process has met a job in that way, or has been linked with one that has.
inline constinit bool may_know_strangers = false;

/// Watches the members of other jobs until they exit. They must know how to answer a frame.
/// `is_bound` says whether the exit of a process is a death.
void watch_strangers(const Group& members, bool (*is_bound)(weft_process_name name));

}  // namespace weft
