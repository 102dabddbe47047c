// PRRTE tells nobody of a rank that exits with 0 before it has used PMIx, so those who wait ask.
#pragma once

#include <optional>

namespace weft::launcher {

/// One of this job. A daemon knows those of its own host, and prterun also those of a host whose
/// ranks have all ended.
std::optional<int> rank_that_has_exited();

}  // namespace weft::launcher
