// The message layer at the start and end of MPI.
#pragma once

namespace weft {

/// Opens the btls, and returns once every rank of the job has published how to reach it.
void start_messages();

/// Drops what nobody received. Every channel has closed by now, with the last group of its peer.
void stop_messages();

}  // namespace weft
