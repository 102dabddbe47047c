// The way from a process to itself, which is always there. The program's own messages take it only
// under `mpi_check`: see p2p/protocol/own_messages.hpp.
#pragma once

#include <weft/services/transport.h>

#include "p2p/transport/transports.hpp"

namespace weft {

using Deliver = decltype(weft_transport_services::deliver);

/// Like any btl, it is told where its frames go.
void open_loopback(Deliver deliver);
Route loopback_route();

}  // namespace weft
