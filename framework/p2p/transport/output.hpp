// Frames that a btl has taken but that only its progress can push out. A program may leave MPI for
// good once its send is complete, so no send completes while its endpoint has such frames.
#pragma once

#include <weft/btl.h>

#include "observe/under_way.hpp"
#include "p2p/message/request.hpp"

namespace weft {

/// Stands for every endpoint at once.
inline constexpr weft_endpoint* every_endpoint = nullptr;

void hold_output(const weft_endpoint* endpoint);
void release_output(const weft_endpoint* endpoint);

bool has_hold(const weft_endpoint* endpoint);
inline bool output_is_held(const weft_endpoint* endpoint) {
  return under_way.output_holds != 0 && has_hold(endpoint);
}

void complete_after_output(const weft_endpoint* endpoint, Request& request);

/// Completes a request whose last frame the btl has just taken for that endpoint.
inline void complete_once_sent(const weft_endpoint* endpoint, Request& request) {
  if (output_is_held(endpoint)) [[unlikely]] {
    complete_after_output(endpoint, request);
  } else {
    request.complete();
  }
}

}  // namespace weft
