// A crash's report and core can take seconds, and survivors should not wait for them. But they may
// be told only of a process that does nothing more, so the crashing thread first stops all others.
// Both functions are for a signal's handler.
#pragma once

namespace weft {

/// Sends them SIGSEGV, whose handler must call `stay_halted`. Returns whether all have, in time.
bool halt_other_threads();
/// Returns after some seconds, by which time the crash should have ended the process.
void stay_halted();

}  // namespace weft
