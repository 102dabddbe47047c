// The PMIx client, written to what mpirun, PRRTE and Slurm all provide.
#include "runtime/launcher/launcher.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>
#include <weft/library_start.hpp>

#include "mca/report.hpp"
#include "observe/board.hpp"
#include "runtime/checkers/leak_excuses.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/lending.hpp"
#include "runtime/launcher/pmix.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/launcher/warden.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"
#include "system/roomy_stack.hpp"

namespace weft::launcher {
namespace {

/// PMIx's thread uses the atomic members, and those that are set before it starts.
struct Client {
  pmix_proc_t own_process{};
  std::atomic<bool> is_connected = false;
  std::atomic<bool> loss_is_fatal = false;
  std::atomic<bool> has_lost_peer = false;
  bool is_mpirun = false;
  int (*await_launcher_exit)() = nullptr;
  /// Those of the first connection, which the environment may have lost by the next.
  std::vector<std::string> pmix_variables;
  int reconnections = 0;
};
constinit Immortal<Client> client;

/// PRRTE and Slurm take the first report that reaches them, and cannot be told that an abort is
/// only an effect. If the peer has died they end this rank meanwhile, and the peer's status stands.
constexpr std::chrono::seconds time_to_be_ended{1};
/// PMIx 4.2 loses 160 KB with each connection, so one of them has to be the last.
constexpr int most_reconnections = 16;

/// Launchers differ in whether a key sits at the job or at the rank.
PmixValue fact(const char* key) {
  const LeakExcuse excuse;
  PmixInfo directives;
  directives.flag(PMIX_OPTIONAL);
  for (const pmix_rank_t rank : {client->own_process.rank, pmix_rank_t{PMIX_RANK_WILDCARD}}) {
    const pmix_proc_t owner = pmix_process(client->own_process.nspace, rank);
    pmix_value_t* value = nullptr;
    if (PMIx_Get(&owner, key, directives.data(), directives.size(), &value) == PMIX_SUCCESS) {
      return PmixValue(value);
    }
  }
  return nullptr;
}

int count_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? 0 : std::atoi(value);
}

/// Runs on PMIx's thread. With no launcher, nobody else would ever end this process.
void on_event(std::size_t /*handler*/, pmix_status_t event, const pmix_proc_t* /*source*/,
              pmix_info_t* details, std::size_t detail_count, pmix_info_t* /*results*/,
              std::size_t /*result_count*/, pmix_event_notification_cbfunc_fn_t done,
              void* context) {
  if (event == call_to_lend_event) {
    answer_call_to_lend();
  } else if (event == fates_event) {
    hear_warden(bytes_in({details, detail_count}, fates_key));
  } else if (client->loss_is_fatal) {
    // An mpirun that ends with a status has said why.
    if (const int status =
            client->await_launcher_exit != nullptr ? client->await_launcher_exit() : 0;
        status > 0) {
      _exit(status);
    }
    // The watcher beside this rank knows that the daemon has died by its dying first.
    if (!client->is_mpirun) {
      std::this_thread::sleep_for(time_to_be_ended);
    }
    warn("the launcher has gone, so this rank ends");
    _exit(1);
  }
  done(PMIX_EVENT_ACTION_COMPLETE, nullptr, 0, nullptr, nullptr, context);
}

void open_connection() {
  const Outside outside;
  const LibraryStart start(client->pmix_variables);
  const pmix_status_t status = on_roomy_stack([] {
    const LeakExcuse excuse;
    return PMIx_Init(&client->own_process, nullptr, 0);
  });
  if (status != PMIX_SUCCESS) {
    fail(WEFT_ERR_OTHER,
         "cannot reach the launcher that PMIX_NAMESPACE names (PMIx: {}); if that job has ended, "
         "unset the PMIX_ variables; in a container, share the launcher's network",
         PMIx_Error_string(status));
  }
  client->loss_is_fatal = client->is_connected = true;
  // Handlers fire only for codes that are listed.
  std::array<pmix_status_t, 3> events{PMIX_ERR_LOST_CONNECTION, call_to_lend_event, fates_event};
  PMIx_Register_event_handler(events.data(), events.size(), nullptr, 0, on_event, nullptr, nullptr);
}

/// Such a PRRTE only tells this job's other ranks, which then exit. The warden ends the rest.
[[noreturn]] void end_recovering_job(int status, const char* line) {
  // An mpirun that has handed over prints one line for the job, and has this rank killed.
  const bool has_mpirun = std::getenv(recovery_variable) != nullptr;
  if (has_mpirun && plead({.kind = Plea::Kind::abort, .text = line, .number = status})) {
    std::this_thread::sleep_for(5 * time_to_be_ended);
  }
  if (*line != '\0') {
    std::fprintf(stderr, "%s\n", line);
  }
  plead({.kind = Plea::Kind::abort, .number = status});
  collector::announce(collector::Word::failing);
  if (number(PMIX_JOB_SIZE) != 1) {
    PMIx_Abort(status, line, nullptr, 0);
    std::this_thread::sleep_for(time_for_relays);
  }
  _exit(status);
}

}  // namespace

bool offered() {
  return std::getenv("PMIX_NAMESPACE") != nullptr;
}

void connect(int (*await_exit)()) {
  client->await_launcher_exit = await_exit;
  client->is_mpirun = await_exit != nullptr || count_in(launcher_pid_variable) != 0;
  open_connection();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("PMIX_")) {
      client->pmix_variables.emplace_back(*entry);
    }
  }
}

void step_back() {
  ignore_loss();
  if (Notice* notice = rank_board.own_notice()) {
    notice->resting = true;
    notice->has_begun = false;
  }
  if (client->reconnections < most_reconnections) {
    const Outside outside;
    disconnect();
  }
}

void step_in() {
  if (Notice* notice = rank_board.own_notice()) {
    notice->resting = false;
    notice->has_begun = true;
  }
  if (!client->is_connected && !client->pmix_variables.empty()) {
    ++client->reconnections;
    open_connection();
    listen_to_prrte();
  }
  client->loss_is_fatal = client->is_connected.load();
}

void note_lost_peer() {
  client->has_lost_peer = true;
  if (Notice* notice = rank_board.own_notice()) {
    notice->lost_peer = true;
  }
}

bool has_lost_peer() {
  return client->has_lost_peer;
}

void ignore_loss() {
  client->loss_is_fatal = false;
}

void disconnect() {
  ignore_loss();
  if (client->is_connected.exchange(false)) {
    const LeakExcuse excuse;
    PMIx_Finalize(nullptr, 0);
  }
}

// mpirun prints the line once for the job, and after a peer's loss looks for a better one. Other
// launchers may drop it, and one that is our own child would print it after we have gone.
void end_job(int status, const char* line) {
  const int exit_status = exit_status_for(status);
  const bool peer_aborted = exit_status == WEFT_ERR_PROC_ABORTED;
  const bool awaits_mpirun = client->await_launcher_exit != nullptr && peer_aborted;
  const bool shown =
      !client->is_mpirun || (client->await_launcher_exit != nullptr && !awaits_mpirun);
  client->loss_is_fatal = false;
  if (prrte_recovers()) {
    end_recovering_job(exit_status, line);
  }
  if (!client->is_mpirun && (peer_aborted || client->has_lost_peer)) {
    std::this_thread::sleep_for(time_to_be_ended);
  }
  if (shown && *line != '\0') {
    std::fprintf(stderr, "%s\n", line);
  }
  collector::announce(collector::Word::failing);
  if (std::getenv(relay_variable) != nullptr) {
    std::this_thread::sleep_for(time_for_relays);
  }
  const bool told = PMIx_Abort(exit_status, line, nullptr, 0) == PMIX_SUCCESS;
  if (const int verdict = awaits_mpirun ? client->await_launcher_exit() : 0; verdict > 0) {
    _exit(verdict);
  }
  if (!told && !shown && *line != '\0') {
    std::fprintf(stderr, "%s\n", line);
  }
  if (told && !client->is_mpirun) {
    // PRRTE 3.0 can lose track of a rank that exits while it is being killed, and then never ends.
    std::this_thread::sleep_for(5 * time_to_be_ended);
  }
  _exit(exit_status);
}

void end_processes(std::vector<weft_process_name> processes, int status, const char* line) {
  if (!client->is_mpirun) {
    std::fprintf(stderr, "%s\n", line);
  }
  const int exit_status = exit_status_for(status);
  if (plead(
          {Plea::Kind::abort, std::move(processes), client->is_mpirun ? line : "", exit_status})) {
    std::this_thread::sleep_for(2 * time_to_be_ended);
  }
  // With no collector to say so, only a signal makes it a death.
  if (!client->is_mpirun) {
    kill(getpid(), SIGKILL);
  }
  _exit(exit_status);
}

bool connected() {
  return client->is_connected;
}

bool is_foreign() {
  return client->is_connected && !client->is_mpirun;
}

/// A Slurm step may have inherited PRRTE's variable.
bool is_prrte() {
  return is_foreign() && std::getenv("PRTE_LAUNCHED") != nullptr &&
         !std::string_view(name_space()).starts_with("slurm");
}

const char* name_space() {
  return client->own_process.nspace;
}

int rank() {
  return static_cast<int>(client->own_process.rank);
}

std::string rank_and_job() {
  // PRRTE numbers its jobs, as in "prterun-alpha-77@2".
  const char* const mark = std::strrchr(name_space(), '@');
  return is_prrte() && mark != nullptr && std::getenv(parent_port_variable) != nullptr
             ? fmt::format("rank {} of spawned job {}", rank(), mark + 1)
             : fmt::format("rank {}", rank());
}

std::optional<int> number(const char* key) {
  const PmixValue value = fact(key);
  if (!value) {
    return std::nullopt;
  }
  pmix_status_t status = PMIX_SUCCESS;
  int result = 0;
  PMIX_VALUE_GET_NUMBER(status, value, result, int);
  return status == PMIX_SUCCESS ? std::optional(result) : std::nullopt;
}

std::optional<std::string> text(const char* key) {
  const PmixValue value = fact(key);
  if (!value || value->type != PMIX_STRING || value->data.string == nullptr) {
    return std::nullopt;
  }
  return value->data.string;
}

void call_to_lend() {
  // PMIx may go on reading these after the call.
  static PmixInfo* const directives =
      &(new PmixInfo)->flag(PMIX_EVENT_NON_DEFAULT).flag(PMIX_EVENT_DO_NOT_CACHE);
  if (client->is_connected) {
    PMIx_Notify_event(
        call_to_lend_event, &client->own_process, PMIX_RANGE_LOCAL, directives->data(),
        directives->size(), [](pmix_status_t, void*) {}, nullptr);
  }
}

}  // namespace weft::launcher
