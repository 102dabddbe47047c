// What mpirun and its ranks agree on, beyond PMIx itself.
#pragma once

#include <weft/services/dynamic.h>

#include <chrono>

namespace weft {

/// Set by mpirun alone: its process id, the namespace in which it has that id, and how many CPUs
/// the job may use.
inline constexpr const char* launcher_pid_variable = "WEFT_LAUNCHER_PID";
inline constexpr const char* launcher_pid_namespace_variable = "WEFT_LAUNCHER_PID_NAMESPACE";
inline constexpr const char* launcher_cpus_variable = "WEFT_LAUNCHER_CPUS";
/// Which of the job's programs this is, where the launcher was shown only one.
inline constexpr const char* application_number_variable = WEFT_APPNUM_VARIABLE;

/// Set for the ranks of a spawned job: the port on which its parents wait.
inline constexpr const char* parent_port_variable = "WEFT_LAUNCHER_PARENT_PORT";

/// Set for a rank whose output passes through a relay of mpirun's. Launchers kill the relays with
/// the ranks, so whoever ends such a job first gives them this long to pass on what is written.
inline constexpr const char* relay_variable = "WEFT_LAUNCHER_RELAY";
inline constexpr std::chrono::milliseconds time_for_relays{300};

/// Set for the ranks and relays of a job that mpirun has handed to a prterun that recovers.
inline constexpr const char* recovery_variable = "WEFT_LAUNCHER_RECOVERS";
inline constexpr const char* prrte_recovery_options = "recoverable,notifyerrors";

/// A launcher that gives this as a fact of the job answers a lookup of it, with
/// PMIX_OPERATION_SUCCEEDED, once every rank has made one. Ranks then use that and no fence.
inline constexpr const char* meeting_key = "weft.meeting";

/// What a rank looks up after a spawn, with its port under the same key, to learn why mpirun has
/// refused it, or in a job that outlives deaths the new job's name.
inline constexpr const char* spawn_outcome_key = "weft.spawn.outcome";

/// A rank's lookup of the first carries a Plea under that key, and mpirun's `fates_event` carries
/// fates under the second.
inline constexpr const char* plea_key = "weft.plea";
inline constexpr const char* fates_key = "weft.fates";

/// The exit status for an abort code. Only eight bits survive, and a failure must stay one.
constexpr int exit_status_for(int code) {
  const int status = code & 0xff;
  return status == 0 && code != 0 ? 1 : status;
}

}  // namespace weft
