// Getting at other processes' segments: through /proc where that works, and otherwise on loan.
#pragma once

#include <weft/services/memory.h>

#include <cstdint>
#include <weft/descriptor.hpp>

#include "runtime/peers/peer.hpp"

namespace weft {

/// Whether this process and another on its node can map each other's memory. Both get the same
/// answer, and two processes that share with a third share with each other.
bool shares_memory_with(const Record& record);

/// Throws if the segment is out of reach.
Descriptor open_segment(const weft_shared& shared);
/// Closes the segment's descriptor, if it was borrowed and is still kept.
void return_segment(std::uint64_t segment);

}  // namespace weft
