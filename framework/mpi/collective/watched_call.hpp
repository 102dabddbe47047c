// The buffers of a collective call, for a memory checker and for `mpi_check`.
#pragma once

#include <weft/coll.h>

#include "mpi/collective/form.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/watch/watch.hpp"

namespace weft {

/// For a call that has a root.
inline bool is_root(const Communicator& communicator, const weft_coll_call& call) {
  return call.root == (communicator.is_inter() ? int{WEFT_COLL_ROOT_HERE} : communicator.rank());
}

/// How many blocks of its send side the call reads, and of its receive side it writes, where that
/// side means anything.
int blocks_read(const Communicator& communicator, const weft_coll_call& call);
int blocks_written(const Communicator& communicator, const weft_coll_call& call);

/// Has every block that the call reads or writes on this rank. It has not begun. It must be
/// destroyed as soon as it has ended, unless the call is persistent.
std::shared_ptr<Watch> watch_for(const Communicator& communicator, const weft_coll_call& call,
                                 Form form);

}  // namespace weft
