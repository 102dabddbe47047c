// The buffers of a collective call, for a memory checker.
#pragma once

#include <weft/coll.h>

#include "mpi/communicator/communicator.hpp"
#include "mpi/watch/watch.hpp"

namespace weft {

/// Has every block that the call reads or writes on this rank. It has not begun.
std::shared_ptr<Watch> watch_for(const Communicator& communicator, const weft_coll_call& call);

}  // namespace weft
