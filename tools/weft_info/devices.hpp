// Asking each btl for its devices.
#pragma once

#include "facts.hpp"

namespace weft {

/// One item for each btl that is installed: its devices, and why there are none or may be more.
Json device_facts(Registry& registry);

}  // namespace weft
