// What a rank's statement needs to know of requests and windows.
#pragma once

namespace weft {

/// Comes before the first wait that may be reported.
void offer_inventory();

}  // namespace weft
