// The route to a peer that has died before it was connected, in a job that outlives deaths. With
// it, such a peer looks like any that is lost in the middle of a send, and no caller has to expect
// an exception.
#pragma once

#include "p2p/transport/transports.hpp"

namespace weft {

/// It never has room for a frame, and sets no limit that a frame could break.
Route dead_end();

}  // namespace weft
