// Moving a long message with one copy, which sender and receiver share. The receiver cuts the
// message into chunks and copies them from the front. A sender that is inside MPI notices, and
// copies from the back; one that is not holds nobody up.
#pragma once

#include "offer.hpp"

namespace weft::shm {

inline bool can_copy_once(const Endpoint& sender, const MemoryDescription& source) {
  return sender.kernel_copies() || source.shareable != 0;
}

/// The receiver's part. Returns false if the kernel refuses.
bool copy_once(const Ticket& ticket, Endpoint& sender, Runs runs, Transfer& transfer);

/// The sender's part: one chunk. Returns whether there was one.
bool help_with_chunk(Endpoint& endpoint);

}  // namespace weft::shm
