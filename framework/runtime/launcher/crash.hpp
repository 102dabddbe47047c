// Saying where a rank was when a fatal signal struck.
#pragma once

namespace weft {

/// Takes those fatal signals that the program has left at their default, and SIGTERM too if it
/// is profiled by a collector. It may be called again.
void start_crash_reports();
/// Gives back those that it has not taken since.
void stop_crash_reports();

}  // namespace weft
