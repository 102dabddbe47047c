// The connection to the launcher's PMIx server: mpirun's, PRRTE's or Slurm's.
#pragma once

#include <weft/services/peers.h>

#include <optional>
#include <string>
#include <vector>

namespace weft::launcher {

/// Whether the environment names a PMIx server.
bool offered();

/// From now on a fatal error ends the whole job, and losing the launcher ends this process.
/// For a launcher that is our own child, `await_exit` gives its exit status, which becomes ours.
void connect(int (*await_exit)() = nullptr);
void ignore_loss();
void disconnect();
/// From `step_back` until `step_in`, the launcher takes this rank as finalized. After 16 such
/// pauses only mpirun does, and another launcher hears of it at `disconnect`.
void step_back();
void step_in();
/// Says that a failure of this rank may from now on be the effect of another's.
void note_lost_peer();
bool has_lost_peer();

/// Has the launcher end the job and show the line. There must be a connection.
[[noreturn]] void end_job(int status, const char* line);
/// The same for some processes of a job that outlives deaths. This one is among them.
[[noreturn]] void end_processes(std::vector<weft_process_name> processes, int status,
                                const char* line);
bool connected();
/// Whether we are connected to a launcher other than mpirun.
bool is_foreign();
bool is_prrte();

const char* name_space();
int rank();
/// "rank 3", and for one that PRRTE has spawned "rank 3 of spawned job 2".
std::string rank_and_job();

/// Facts about our job or our rank, by PMIx key.
std::optional<int> number(const char* key);
std::optional<std::string> text(const char* key);

/// Has every process of this launcher's on this machine run `answer_call_to_lend`.
void call_to_lend();

}  // namespace weft::launcher
