// Why an operation failed, and the flags by which the hot paths know that none has to.
#pragma once

#include <cstdint>
#include <string>
#include <weft/setback.hpp>

namespace weft {

struct Failure {
  int error_class = 0;
  std::string reason;
};

/// Set for good once a peer has failed, or a communicator has been revoked or broken.
inline constinit bool troubled = false;
/// False unless some request may be `stalled`.
inline constinit bool requests_may_stall = false;
/// Grows whenever a request fails or stalls for the loss of a peer or a revocation.
inline constinit std::uint64_t bereft_requests = 0;

}  // namespace weft
