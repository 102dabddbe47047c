// The order in which the parts of the library start and stop.
#include "mpi/environment/lifecycle.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "mca/framework.hpp"
#include "mca/settings.hpp"
#include "mpi/agreement/letters.hpp"
#include "mpi/base/mixed_libraries.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/base/state.hpp"
#include "mpi/communicator/lifecycle.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/communicator/survival.hpp"
#include "mpi/datatype/lifecycle.hpp"
#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/holds.hpp"
#include "mpi/diagnosis/receipts.hpp"
#include "mpi/dynamic/lifecycle.hpp"
#include "mpi/environment/finishing.hpp"
#include "mpi/environment/inventory.hpp"
#include "mpi/environment/leaks.hpp"
#include "mpi/info/lifecycle.hpp"
#include "mpi/operation/lifecycle.hpp"
#include "mpi/profile/lifecycle.hpp"
#include "mpi/request/users_functions.hpp"
#include "mpi/watch/watch.hpp"
#include "p2p/lifecycle.hpp"
#include "p2p/transport/parting.hpp"
#include "p2p/waiting/answering.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/checkers/checkers.hpp"
#include "runtime/collector/collector.hpp"
#include "runtime/launcher/crash.hpp"
#include "runtime/launcher/exchange.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/launcher/recovery.hpp"
#include "runtime/memory/shared_memory.hpp"
#include "runtime/peers/monitor.hpp"
#include "runtime/peers/news.hpp"
#include "runtime/profile/recorder.hpp"
#include "runtime/progress/background.hpp"
#include "runtime/progress/doorbell.hpp"
#include "runtime/progress/gate.hpp"
#include "runtime/progress/progress.hpp"
#include "runtime/progress/set_up.hpp"
#include "support/spare_memory.hpp"
#include "system/threads.hpp"

namespace weft {

namespace {

struct Library {
  /// Over a change of stage, during which other threads get through the gate.
  std::mutex changing;
  int users = 0;
  pid_t owner = 0;  ///< A fork inherits all of this, and the exit handler.
  bool has_rested = false;
  bool exit_has_begun = false;
  bool leaks_are_checked = false;
};
constinit Library library;

std::unique_lock<std::mutex> lock_stage() {
  std::unique_lock lock(library.changing, std::try_to_lock);
  if (!lock) {
    const Outside outside;
    lock.lock();
  }
  return lock;
}

bool is_at_rest() {
  const std::unique_lock lock(library.changing, std::try_to_lock);
  return lock && library_stage == LibraryStage::resting;
}

/// For a rank that cannot start. It waits until all have come, since PRRTE does not end a rank that
/// it has yet to start. If the rank before it cannot start either, that one is left to say why.
void give_way_to_lower_ranks() {
  constexpr unsigned seconds_to_be_ended = 10;
  try {
    share_record({});
    if (job().rank() != 0) {
      fetch_record(job().rank() - 1);
    }
    // The others are now fetching their first records. An abort during a fetch can hang PMIx 5.0.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  } catch (const Error&) {
    sleep(seconds_to_be_ended);
  }
}

/// Most likely every rank finds the same mistake, and only mpirun shows no more than one message.
void audit_settings_in_job() {
  try {
    audit_settings();
  } catch (const Error&) {
    if (launcher::is_foreign()) {
      give_way_to_lower_ranks();
    }
    throw;
  }
}

void start_library(int thread_level) {
  find_checker();
  // Once a spawned process has joined its job, its failure ends its parents too.
  if (std::getenv(parent_port_variable) != nullptr) {
    require_valid_settings();
  }
  join_job();
  fails_alone = launcher::outlives_deaths() && std::getenv(parent_port_variable) != nullptr;
  refuse_mixed_libraries();
  set_memory_aside();
  audit_settings_in_job();
  explain_abis();
  offer_inventory();
  seek_monitor();
  start_crash_reports();
  start_progress(job().ranks_on_machine,
                 allocate_shareable(doorbell_size, doorbell_size, AtFork::shared));
  start_datatypes();
  start_operations();
  start_requests();
  start_watches();
  start_messages({.is_connected = Link::binds, .can_outlive = program_can_outlive});
  meet_monitor();
  start_wait_reports();
  // Only now is it known whether the rank has a collector.
  start_crash_reports();
  start_communicators();
  start_info(thread_level);
  if (checking()) {
    ++reasons_to_note_waits;
    start_holds();
    start_receipts();
  }
  start_dynamic();
  start_profile();
  start_answering();
  fails_alone = false;
}

void rest() {
  close_ports();
  end_job_on_loss(settle_channels);
  stop_background();
  pause_recording();
  // A spawned job that has used only sessions is still connected to its parents.
  if (!Link::any_left()) {
    stop_answering();
    launcher::step_back();
    stop_crash_reports();
  }
  library_stage = LibraryStage::resting;
}

void wake() {
  if (program_closed_descriptors()) {
    fail(MPI_ERR_OTHER,
         "the program has closed MPI's descriptors since it finalized, so MPI cannot start again");
  }
  launcher::step_in();
  resume_news();
  resume_letters();
  start_crash_reports();
  resume_background();
  start_answering();
  resume_recording();
}

/// Nothing can start after this.
void stop_library() {
  stop_answering();
  stop_dynamic();
  stop_communicators();
  stop_operations();
  stop_datatypes();
  stop_messages();
  close_components();
  forget_dt_component();
  stop_progress();
  leave_job();
  library_stage = LibraryStage::stopped;
}

/// A later exit handler may yet start a session, so this stops no more than it must.
void prepare_exit() {
  if (program_closed_descriptors()) {
    return;
  }
  if (Link::any_left()) {
    Link::end_all(nullptr);
    rest();
  }
  if (checking()) {
    // A message may have come since the last finalize.
    const LastCall last_call(LastCall::Of::session);
    progress();
  }
  check_leaks_once();
  launcher::disconnect();
  if (any_component_closes()) {
    stop_library();
  }
}

void at_exit() {
  if (getpid() != library.owner) {
    return;
  }
  library.exit_has_begun = true;
  if (library_stage == LibraryStage::resting) {
    const Inside inside("exit, after MPI_Session_finalize");
    note_finalizing();
    const std::unique_lock lock = lock_stage();
    if (library_stage == LibraryStage::resting) {
      or_fatal(prepare_exit);
    }
  }
}

/// It runs after all exit handlers, any of which may yet finalize or start a session.
[[gnu::destructor]] void announce_exit() {
  if (library_stage == LibraryStage::running && launcher::outlives_deaths()) {
    if (getpid() == library.owner) {
      launcher::die_for_prrte();
    }
    return;
  }
  collector::announce(library_stage == LibraryStage::running ? collector::Word::failing
                                                             : collector::Word::leaving);
}

}  // namespace

void use_library(int thread_level) {
  if (library.owner != 0 && library.owner != getpid()) {
    fail(MPI_ERR_OTHER,
         "this process is a fork of one that has used MPI, so it cannot use MPI itself; fork "
         "earlier, or start a program with exec");
  }
  const std::unique_lock lock = lock_stage();
  if (library_stage == LibraryStage::stopped) {
    fail(MPI_ERR_OTHER, "the process is exiting, and MPI's exit handler has closed its plugins");
  }
  if (library_stage == LibraryStage::unstarted) {
    prepare_progress();
  }
  if (thread_level == MPI_THREAD_MULTIPLE) {
    tighten_gate(GateMode::locked);
  }
  if (library_stage == LibraryStage::unstarted) {
    start_library(thread_level);
    library.owner = getpid();
    std::atexit(at_exit);
  } else if (library_stage == LibraryStage::resting) {
    wake();
  }
  if (gate_mode == GateMode::locked) {
    // Its first use may come during progress, where the other threads could not be let in.
    load_framework("dt");
  }
  library_stage = LibraryStage::running;
  // Other threads read it without the gate.
  if (library.users++ == 0) {
    mpi_running = true;
  }
}

void leave_library() {
  refuse_mixed_libraries();
  const std::unique_lock lock = lock_stage();
  if (--library.users > 0) {
    return;
  }
  mpi_running = false;
  rest();
  if (library.exit_has_begun) {
    prepare_exit();
  } else if (!std::exchange(library.has_rested, true)) {
    // This one comes before the exit handlers of the libraries that components have loaded since.
    std::atexit(at_exit);
  }
  exit_with_last_thread(is_at_rest);
}

bool is_last_user() {
  return library.users == 1;
}

void check_leaks_once() {
  if (checking() && !std::exchange(library.leaks_are_checked, true)) {
    check_leaks();
  }
}

}  // namespace weft
