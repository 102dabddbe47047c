// Reduction kernels for floating-point numbers of 16 bits.
#pragma once

#include "mpi/datatype/predefined.hpp"

namespace weft {

/// The operation suits the type, which holds binary16 or bfloat16 numbers, real or complex.
weft_kernel short_float_kernel(weft_operation_id operation, const PredefinedType& row);

}  // namespace weft
