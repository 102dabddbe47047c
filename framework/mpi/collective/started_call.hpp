// A nonblocking collective that a component has started on one of its communicators.
#pragma once

#include <weft/coll.h>

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Answers WEFT_OK, an error, or WEFT_PENDING and later calls the completion.
weft_status start_components_call(Communicator& communicator, const weft_coll_call& call,
                                  weft_completion* completion);

}  // namespace weft
