// Those who want to hear when a peer has failed or ended, or a communicator has been interrupted.
#pragma once

#include <weft/services/peers.h>

namespace weft {

/// As the peer services of these names.
void add_failure_watch(weft_failure_watch* watch) noexcept;
void remove_failure_watch(weft_failure_watch* watch) noexcept;

void call_failure_watches();

}  // namespace weft
