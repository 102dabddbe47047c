// What outliving deaths needs of launchers other than mpirun. Only PRRTE can do it.
#pragma once

namespace weft {
class PmixInfo;
}  // namespace weft

namespace weft::launcher {

/// Whether this job is meant to, and its launcher is one that can.
bool outlives_deaths();
/// The same, under a PRRTE. Such a PRRTE ends no job for any
/// reason but the loss of a daemon, not even at PMIx_Abort.
bool prrte_recovers();

/// Once the job is joined: listens for PRRTE's word of deaths, or warns that a death will end the
/// job after all.
void prepare_recovery();
/// For each later connection.
void listen_to_prrte();
/// For a job that this rank is about to spawn.
void pass_recovery_on(PmixInfo& directives);
/// For a rank that is about to exit without finalizing. PRRTE 3.0 would count it twice if its
/// status is not 0, and end the job before the last survivor has exited. So it dies of SIGKILL
/// instead.
void die_for_prrte();

}  // namespace weft::launcher
