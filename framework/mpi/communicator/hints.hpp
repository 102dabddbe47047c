// The hints of a communicator. They are recorded and reported; none changes how messages travel.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Takes the hints that the standard defines from `info`, which may be null, and ignores the rest.
void apply_hints(Communicator& communicator, const Info* info);

void record_hint(Communicator& communicator, std::string_view key, std::string_view value);

}  // namespace weft
