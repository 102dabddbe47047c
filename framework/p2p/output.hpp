// Frames that a btl has taken but that only its progress can push out. A program may leave MPI for
// good once its send is complete, so no send completes while there are such frames.
#pragma once

#include "p2p/request.hpp"

namespace weft {

inline constinit std::int64_t output_holds = 0;

void complete_after_output(Request& request);

/// Completes a request whose last frame the btl has just taken.
inline void complete_once_sent(Request& request) {
  if (output_holds == 0) [[likely]] {
    request.complete();
  } else {
    complete_after_output(request);
  }
}

inline void wait_for_output() {
  wait_until("the transport to send what it has taken", [] { return output_holds == 0; });
}

}  // namespace weft
