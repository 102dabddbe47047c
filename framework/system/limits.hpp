// Refusing to start under limits at which PMIx and UCX would fail without naming them.
#pragma once

namespace weft {

void require_room_to_start();

}  // namespace weft
