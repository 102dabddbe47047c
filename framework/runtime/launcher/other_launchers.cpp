// Knowing a launcher by the variables that it gives to each task, and not to a batch script.
#include "runtime/launcher/other_launchers.hpp"

#include <array>
#include <cstdlib>
#include <string_view>
#include <weft/error.hpp>

#include "runtime/launcher/launcher.hpp"
#include "system/rank_variables.hpp"

namespace weft::launcher {
namespace {

bool is_set(const char* variable) {
  return std::getenv(variable) != nullptr;
}

bool exceeds(const char* variable, long limit) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::strtol(value, nullptr, 10) > limit;
}

/// Weft's mpirun sets the variables of Hydra and of mpirun_rsh too, for wrapper scripts.
bool variables_are_mpiruns() {
  const char* const ours = std::getenv(own_pmi_variable);
  const char* const current = std::getenv("PMI_FD");
  return ours != nullptr && !is_set("PMI_PORT") &&
         (current == nullptr || std::string_view(current) == ours);
}

/// A task that is given a port learns the job's size only by speaking PMI.
bool pmi_has_several_tasks() {
  return !variables_are_mpiruns() &&
         (exceeds("PMI_SIZE", 1) || exceeds("PMI_RANK", 0) || is_set("PMI_PORT"));
}

struct OtherLauncher {
  const char* name;
  bool (*started_several)();
  const char* advice;
};

constexpr const char* use_mpirun = "start it with Weft's mpirun";

constexpr OtherLauncher hydra{"Hydra (MPICH's mpiexec, or Intel MPI's)", pmi_has_several_tasks,
                              use_mpirun};

/// ALPS does not tell the job's size, and PALS need not. Their other tasks then fail the job.
constexpr std::array others{
    OtherLauncher{"Flux", [] { return exceeds("FLUX_JOB_SIZE", 1); },
                  "use 'flux run -o pmi=pmix', which needs the flux-pmix plugin"},
    OtherLauncher{"PALS",
                  [] {
                    return exceeds("PALS_RANKID", 0) || exceeds("PALS_LOCAL_SIZE", 1) ||
                           (is_set("PALS_RANKID") && pmi_has_several_tasks());
                  },
                  "use 'mpiexec --pmi=pmix' or Weft's mpirun"},
    OtherLauncher{"aprun", [] { return exceeds("ALPS_APP_PE", 0); }, use_mpirun},
    OtherLauncher{"jsrun", [] { return exceeds("JSM_NAMESPACE_SIZE", 1); },
                  "let jsrun's PMIX_ variables reach the program, or use Weft's mpirun"},
    OtherLauncher{"MVAPICH's mpirun_rsh",
                  [] { return !variables_are_mpiruns() && exceeds("MV2_COMM_WORLD_SIZE", 1); },
                  use_mpirun},
    OtherLauncher{"srun", [] { return exceeds("SLURM_STEP_NUM_TASKS", 1); },
                  "use 'srun --mpi=pmix' or Weft's mpirun"},
    OtherLauncher{"a launcher that speaks PMI", pmi_has_several_tasks,
                  "turn on the launcher's PMIx, or start it with Weft's mpirun"}};

void refuse_if_several(const OtherLauncher& other) {
  if (other.started_several()) {
    fail(WEFT_ERR_OTHER,
         "this program uses Weft, but {} started its tasks without PMIx, so they cannot find each "
         "other; {}",
         other.name, other.advice);
  }
}

}  // namespace

/// Hydra starts a proxy on each node through the scheduler's launcher. That one's variables, those
/// of PMIx included, then describe the proxies and not the tasks.
void refuse_other_launchers() {
  if (!variables_are_mpiruns() && is_set("MPI_LOCALNRANKS") &&
      (is_set("PMI_FD") || is_set("PMI_PORT"))) {
    refuse_if_several(hydra);
  } else if (!offered()) {
    for (const OtherLauncher& other : others) {
      refuse_if_several(other);
    }
  }
}

}  // namespace weft::launcher
