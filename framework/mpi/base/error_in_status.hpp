// The error of a call that completes several requests.
#pragma once

#include <mpi.h>

#include "mpi/base/error_target.hpp"

namespace weft {

/// The call returns MPI_ERR_IN_STATUS, but a user's handler is given the error of the request.
class ErrorInStatus final : public TargetedError {
 public:
  ErrorInStatus(const ErrorTarget* target, int index, const Failure& failure)
      : TargetedError(target, MPI_ERR_IN_STATUS,
                      fmt::format("request {} failed: {}", index, failure.reason)),
        cause(failure) {}

  Failure cause;
};

}  // namespace weft
