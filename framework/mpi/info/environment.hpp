// MPI_INFO_ENV: how this process was started.
#pragma once

#include "mpi/info/info.hpp"

namespace weft {

/// Made on first use, which may be before MPI_Init.
Info& environment_info();

}  // namespace weft
