// The message layer at the start and end of MPI.
#pragma once

#include <weft/services/transport.h>

#include "data/layout.hpp"
#include "p2p/losses.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

/// Opens the btls, and returns once every rank of the job has published how to reach it.
void start_messages(Ties ties);

/// Returns once every rank of the job has called it, and none needs anything more of this one.
/// `end_transfers` runs when all their messages have arrived, and they still answer. It takes a
/// context for its own messages, and a type of one byte.
void part_from_job(Context context, const Layout& byte, void (*end_transfers)());

/// Closes every channel, and drops what nobody received. The btls are closed next.
void stop_messages();

extern const weft_transport_services transport_services;

}  // namespace weft
