// MPI_Init, MPI_Finalize, MPI_Abort, and the questions about them.
#include "mpi/environment/initialization.hpp"

#include <pthread.h>

#include <atomic>
#include <optional>

#include "calls/environment.hpp"
#include "mca/report.hpp"
#include "mpi/base/state.hpp"
#include "mpi/base/thread_level.hpp"
#include "mpi/communicator/abort.hpp"
#include "mpi/communicator/lifecycle.hpp"
#include "mpi/diagnosis/receipts.hpp"
#include "mpi/environment/finishing.hpp"
#include "mpi/environment/lifecycle.hpp"
#include "mpi/point_to_point/send_buffer.hpp"
#include "mpi/profile/notes.hpp"
#include "p2p/message/settings.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/profile/recorder.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {
namespace {

enum class Phase { before, starting, running, finalizing, after };

/// MPI_Init's use of the library.
struct WorldModel {
  /// Any thread may ask about it at any time.
  std::atomic<Phase> phase = Phase::before;
  int provided_level = MPI_THREAD_SINGLE;
  pthread_t main_thread{};
};
constinit WorldModel world;

}  // namespace

void fail_not_running() {
  if (world.phase >= Phase::finalizing) {
    fail(MPI_ERR_OTHER, "called after MPI_Finalize");
  }
  fail(MPI_ERR_OTHER, "called {}",
       library_has_started() ? "after the last MPI_Session_finalize" : "before MPI_Init");
}

void calls::init_thread(int* /*argc*/, char** /*argv*/[], int required, int& provided) {
  if (world.phase == Phase::after) {
    fail(MPI_ERR_OTHER, "MPI cannot be initialized again after MPI_Finalize");
  }
  if (world.phase != Phase::before) {
    fail(MPI_ERR_OTHER, "MPI was initialized before; ask MPI_Initialized first");
  }
  if (find_thread_level(required) == nullptr) {
    fail(MPI_ERR_ARG, "required is {}, which is none of the MPI_THREAD_ levels", required);
  }
  world.phase = Phase::starting;
  world.provided_level = required;
  world.main_thread = pthread_self();
  use_library(required);
  world.phase = Phase::running;
  provided = required;
}

void calls::init(int* argc, char** argv[]) {
  int provided = 0;
  init_thread(argc, argv, MPI_THREAD_SINGLE, provided);
}

void calls::finalize() {
  note_finalizing();
  if (world.phase != Phase::running) {
    fail(MPI_ERR_OTHER, "{}",
         world.phase == Phase::before ? "MPI_Init was not called"
                                      : "MPI_Finalize was called before");
  }
  world.phase = Phase::finalizing;
  if (profiling) {
    note_party(Communicator::world());
  }
  free_self_attributes();
  std::optional<LastCall> last_call;
  if (is_last_user() && checking()) {
    check_leaks_once();
    last_call.emplace(LastCall::Of::world);
  }
  end_job_on_loss(finish_world);
  process_send_buffer().lapse();
  reset_predefined_handlers();
  leave_library();
  world.phase = Phase::after;
}

void calls::abort(MPI_Comm comm, int errorcode) {
  note_abort();
  abort_members(comm, errorcode, fmt::format("MPI_Abort was called with error code {}", errorcode));
}

void calls::initialized(int& flag) {
  flag = world.phase >= Phase::running ? 1 : 0;
}

void calls::finalized(int& flag) {
  flag = world.phase == Phase::after ? 1 : 0;
}

void calls::query_thread(int& provided) {
  provided = world.phase == Phase::before && gate_mode == GateMode::locked ? MPI_THREAD_MULTIPLE
                                                                           : world.provided_level;
}

void calls::is_thread_main(int& flag) {
  flag = pthread_equal(pthread_self(), world.main_thread) != 0 ? 1 : 0;
}

}  // namespace weft
