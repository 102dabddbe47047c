// Telling the profile for whom a call waits. Callers ask `profiling` first.
#pragma once

#include "p2p/message/request.hpp"

namespace weft {

/// Neither changes a call that depends on a whole party.
void note_awaited(const Request& request);
void note_awaited(const ProcessRecord& process);

}  // namespace weft
