// The hints of a communicator. The standard's assertions are recorded and reported, and none
// changes how messages travel. The coll components are offered every hint.
#pragma once

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Gives a new communicator the hints of the call that makes it. `info` may be null.
void apply_hints(Communicator& communicator, const Info* info);

void record_assertions(Communicator& communicator, const Info& info);
void record_hint(Communicator& communicator, std::string_view key, std::string_view value);

/// A new object with what has been recorded, and the standard's defaults.
Ref<Info> hints_in_use(const Communicator& communicator);

}  // namespace weft
