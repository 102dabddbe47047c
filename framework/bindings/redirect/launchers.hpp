// A rank that runs another MPI's launcher, or one of its tools, means that MPI.
#pragma once

namespace weft::redirect {

/// Whether this process is such a program, inside a job of mpirun's. Elsewhere the user has set
/// LD_AUDIT, for the launcher to pass on.
bool is_other_launcher();

/// Takes out of the environment all that mpirun has put there: the redirect, the rank's place and
/// the trap. The launcher's job then starts as it would from a shell.
void leave_job();

}  // namespace weft::redirect
