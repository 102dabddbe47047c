// The operations that are still under way though the program has no request for them: those whose
// requests it has freed, and buffered sends.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "p2p/message/request.hpp"

namespace weft {

/// Takes an active request, whose `owner` is null or an ErrorTarget. Its end goes to `completion`;
/// with none, its failure ends the job.
void let_run(std::unique_ptr<Request> request, weft_completion* completion = nullptr);

std::vector<const Request*> all_freed();

using RequestFilter = std::function<bool(const Request&)>;

/// Cancels a receive that a death has stalled, since the program has no handle to do so.
void await_freed(const RequestFilter& chosen);

/// Cancels those chosen sends and receives that nothing has matched, and waits for the others. This
/// includes those whose requests the program still holds.
void end_transfers(const RequestFilter& chosen);

}  // namespace weft
