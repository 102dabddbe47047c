// The way from a process to itself, which is always there.
#pragma once

#include "p2p/transports.hpp"

namespace weft {

Route loopback_route();

}  // namespace weft
