// The waits of a window. A death that the job outlives ends none of them by itself, since a btl may
// still have the buffers, and since most do not depend on the rank that has died.
#pragma once

#include <weft/osc/setbacks.hpp>

namespace weft::osc_rdma {

/// As `wait_within`. If the rank that it depends on dies, that must make `over` come true.
template <class Condition>
void wait_past_deaths(const weft_communicator* communicator, const char* what, Condition over) {
  if (!over()) {
    const weft_wait wait = make_wait(what, over);
    if (host->progress->wait_on(&wait, communicator, nullptr, WEFT_NO_TAG) != WEFT_OK) {
      wait_for(what, over);
    }
  }
}

}  // namespace weft::osc_rdma
