// Where this copy of Weft is installed.
#pragma once

#include <string>

namespace weft {

/// The folder above the one that holds the running library or tool, with links resolved. Nothing
/// records it at build time, so the tree can be moved.
const std::string& installation_prefix();

}  // namespace weft
