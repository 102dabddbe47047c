// The message layer at the start and end of MPI.
#pragma once

#include "p2p/envelope.hpp"
#include "p2p/layout.hpp"

namespace weft {

/// Opens the btls, and returns once every rank of the job has published how to reach it.
void start_messages();

/// Returns once every rank of the job has called it. It takes a context for its
/// messages, and a type of one byte.
void part_from_job(Context context, const Layout& byte);

/// Closes every channel, and drops what nobody received. The btls are closed next.
void stop_messages();

}  // namespace weft
