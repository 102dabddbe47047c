// The kernel of each predefined operation on each predefined type.
#pragma once

#include "mpi/datatype/predefined.hpp"

namespace weft {

/// The dt component's kernel if it has one, or else portable code. The operation suits the type.
weft_kernel choose_kernel(weft_operation_id operation, const Datatype& element);

}  // namespace weft
