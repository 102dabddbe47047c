// A process that was started with no launcher, and wants to spawn, starts an mpirun for itself.
#pragma once

namespace weft::launcher {

/// Starts the mpirun of this installation, and connects to it. At exit, the process waits for that
/// mpirun, and so for the jobs that it spawned.
void start_own_launcher();

}  // namespace weft::launcher
