// The message layer at the start and end of MPI.
#pragma once

#include <weft/services/transport.h>

#include "p2p/losses.hpp"

namespace weft {

/// Opens the btls, and returns once every rank of the job has published how to reach it.
void start_messages(Ties ties);

/// Returns once every rank of the job has called it, and none needs anything more of this one.
/// `end_transfers` runs when all their messages have arrived, and they still answer. The other two
/// are barriers among the ranks that are alive.
void part_from_job(void (*meet_job)(), void (*end_transfers)(), void (*meet_job_again)());

/// Closes every channel, and drops what nobody received. The btls are closed next.
void stop_messages();

extern const weft_transport_services transport_services;

}  // namespace weft
