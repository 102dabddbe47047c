// Where on its machine this process runs, as components are told it.
#pragma once

#include <weft/services/peers.h>

namespace weft {

/// Worked out for the first thread that asks, which may leave the gate.
const weft_binding& own_binding();

}  // namespace weft
