// Accesses that the io may complete later.
#pragma once

#include "mpi/file/access.hpp"

namespace weft {

/// The request is complete already unless the io has answered WEFT_PENDING.
MPI_Request start_access(File& file, Direction direction, Start start, const Buffer& memory);

}  // namespace weft
