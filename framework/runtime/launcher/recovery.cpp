// PRRTE's events, and finding out whether it was told to recover.
#include "runtime/launcher/recovery.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <weft/naming.hpp>

#include "mca/report.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/job_tag.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/machine_map.hpp"
#include "runtime/launcher/pmix.hpp"
#include "runtime/launcher/warden.hpp"

namespace weft::launcher {
namespace {

constinit std::atomic<bool> has_spawned = false;

/// Runs on PMIx's thread. PRRTE tells only a process's own job of its death or abort.
void on_prrte_event(std::size_t /*handler*/, pmix_status_t event, const pmix_proc_t* source,
                    pmix_info_t* details, std::size_t detail_count, pmix_info_t* /*results*/,
                    std::size_t /*result_count*/, pmix_event_notification_cbfunc_fn_t done,
                    void* context) {
  if (event == PMIX_PROCESS_SET_DEFINE) {
    JobTag::note_set({details, detail_count});
  } else if (source != nullptr && event == PMIX_EVENT_JOB_END) {
    // Its parents wait for its rank 0, which may have died before it had a collector.
    if (has_spawned) {
      hear({{Fate::Kind::unknown, {stable_hash(source->nspace), 0}}, false});
    }
  } else if (source != nullptr && std::string_view(source->nspace) == name_space()) {
    if (event == PMIX_ERR_PROC_REQUESTED_ABORT) {
      // The status of a rank that exits becomes prterun's.
      const pmix_value_t* status = value_in({details, detail_count}, PMIX_EXIT_CODE, PMIX_INT);
      _exit(status != nullptr ? status->data.integer : 1);
    }
    hear({{Fate::Kind::died, {job().self.job, source->rank}, "has died"}, false});
  }
  done(PMIX_EVENT_ACTION_COMPLETE, nullptr, 0, nullptr, nullptr, context);
}

std::string proc_text(pid_t pid, const char* name) {
  std::stringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, name)).rdbuf();
  return text.str();
}

/// PRRTE does not tell a job its options. Only on prterun's own machine can they be seen.
bool prterun_lacks_options() {
  for (pid_t pid = getppid(); pid > 1;) {
    const std::string words = proc_text(pid, "cmdline");
    const std::string program = words.substr(0, words.find('\0'));
    if (program.ends_with("prterun")) {
      const std::string settings = words + proc_text(pid, "environ");
      return settings.find("recoverable") == std::string::npos &&
             words.find("with-ft") == std::string::npos;
    }
    if (program.ends_with("prted")) {
      break;
    }
    const std::string status = proc_text(pid, "status");
    const std::size_t parent = status.find("\nPPid:");
    pid = parent != std::string::npos ? std::atoi(&status[parent + 6]) : 0;
  }
  return false;
}

}  // namespace

bool outlives_deaths() {
  return fault_tolerant() && job().has_launcher && (!is_foreign() || is_prrte());
}

bool prrte_recovers() {
  return fault_tolerant() && is_prrte();
}

void listen_to_prrte() {
  if (prrte_recovers()) {
    const LeakExcuse excuse;
    std::array<pmix_status_t, 6> events{
        PMIX_PROCESS_SET_DEFINE,    PMIX_EVENT_JOB_END,         PMIX_ERR_PROC_ABORTED_BY_SIG,
        PMIX_ERR_PROC_TERM_WO_SYNC, PMIX_ERR_EXIT_NONZERO_TERM, PMIX_ERR_PROC_REQUESTED_ABORT};
    PMIx_Register_event_handler(events.data(), events.size(), nullptr, 0, on_prrte_event, nullptr,
                                nullptr);
  }
}

void pass_recovery_on(PmixInfo& directives) {
  if (prrte_recovers()) {
    has_spawned = true;
    directives.text(PMIX_RUNTIME_OPTIONS, prrte_recovery_options);
  }
}

void die_for_prrte() {
  // A relay does the same, and passes the true status on.
  if (prrte_recovers() && std::getenv(recovery_variable) == nullptr) {
    std::fflush(stdout);
    raise(SIGKILL);
  }
}

void prepare_recovery() {
  listen_to_prrte();
  if (!fault_tolerant() || !is_foreign() || std::getenv(parent_port_variable) != nullptr) {
    return;
  }
  if (!is_prrte()) {
    if (job().rank() == 0) {
      warn(
          "mpi_ft_enable is set, but this launcher ends the job when a rank dies, as srun does; "
          "use 'mpirun --with-ft ulfm', under Slurm with '--mca runtime_launcher prterun'");
    }
  } else if (local_ranks().front() == job().rank() && prterun_lacks_options()) {
    warn(
        "mpi_ft_enable is set, but this prterun will end the job when a rank dies; give it "
        "'--runtime-options recoverable,notifyerrors', which needs PRRTE 3, or use 'mpirun "
        "--with-ft ulfm'");
  }
}

}  // namespace weft::launcher
