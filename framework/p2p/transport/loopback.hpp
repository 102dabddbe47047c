// The way from a process to itself, which is always there.
#pragma once

#include "p2p/transport/transports.hpp"

namespace weft {

Route loopback_route();

}  // namespace weft
