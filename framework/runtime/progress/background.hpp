// The thread that makes progress while the application computes.
#pragma once

namespace weft {

/// The thread works while any hold is outstanding. The first hold starts it.
void hold_background();
void release_background();

/// Ends the thread, if there is one.
void stop_background();
/// Starts it again, if a hold is outstanding.
void resume_background();

}  // namespace weft
