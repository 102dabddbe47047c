// Direct access to peers' memory, for components.
#pragma once

#include <weft/services/remote.h>

namespace weft {

extern const weft_remote_services remote_services;

}  // namespace weft
