// Making records of messages and of what waits are for.
#pragma once

#include "observe/records.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

/// With no peer, and no object if the program has freed the communicator.
EnvelopeRecord record_envelope(Envelope envelope);
EnvelopeRecord record_envelope(const Transfer& transfer);

/// These leave out what only the waiting thread knows, such as its call.
WaitRecord record_request(const Request& request);
WaitRecord record_condition(const Awaited& awaited);

/// Adds the program's messages that no receive has matched.
void record_unmatched(Standstill& standstill);

}  // namespace weft
