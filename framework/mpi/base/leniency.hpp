// Whether the program was built for another MPI. Such a binary may count on what its own library
// lets pass, and its users cannot mend it.
#pragma once

namespace weft {

/// Set when an adapter is loaded.
inline constinit bool serves_other_abi = false;

}  // namespace weft
