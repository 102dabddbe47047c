// Receiving an eager message that comes in several frames, so that its receiver can copy one out
// while its sender copies the next in.
#pragma once

#include "p2p/transport/channel.hpp"

namespace weft {

void begin_assembly(Channel& channel, Envelope envelope, Bytes data);
/// Returns whether the frames behind this one are better left in the btl for now.
bool continue_assembly(Channel& channel, Count size, Count offset, Bytes data);

}  // namespace weft
