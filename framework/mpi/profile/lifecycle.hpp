// Starting a rank's profile.
#pragma once

namespace weft {

/// Does nothing unless the parameters ask for one.
void start_profile();

}  // namespace weft
