// Whether a buffer that is watched can still be read. `free` gives a large block back to the
// system.
#pragma once

#include "data/layout.hpp"

namespace weft {

/// False only if the system says that a byte which the type covers has no mapping.
bool is_mapped(const Buffer& buffer);

}  // namespace weft
