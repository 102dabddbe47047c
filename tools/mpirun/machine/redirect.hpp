// Having a rank's dynamic loader take Weft's libraries in place of another MPI's.
#pragma once

#include <string>

#include "machine/process.hpp"

namespace weft::mpirun {

/// Names the library of framework/bindings/redirect in the whole environment of a rank, ahead of
/// the user's own auditors. `abi` is as given to --abi.
void set_redirect(Environment& environment, const std::string& abi);

}  // namespace weft::mpirun
