// Making records of messages and of what waits are for.
#pragma once

#include <unordered_set>
#include <vector>

#include "observe/statement.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

/// With no peer, and no object if the program has freed the communicator.
EnvelopeRecord record_envelope(Envelope envelope);
EnvelopeRecord record_envelope(const Transfer& transfer);

/// These leave out what only the waiting thread knows, such as its call.
WaitRecord record_request(const Request& request);
WaitRecord record_condition(const Awaited& awaited);

using RequestSet = std::unordered_set<const Request*>;
/// What stands in a report for a request: its parts, or itself, or nothing unless it is active.
std::vector<const Request*> active_parts(const Request& request);

/// The program's messages that no receive has matched.
Batches record_unmatched();

}  // namespace weft
