// A spawned job's parents, and parting from other jobs.
#include "mpi/dynamic/lifecycle.hpp"

#include <cstdlib>

#include "calls/communicator.hpp"
#include "calls/dynamic.hpp"
#include "mca/answers.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/dynamic/component.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/request/freed.hpp"
#include "mpi/session/session.hpp"
#include "p2p/transport/parting.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launch_protocol.hpp"

namespace weft {
namespace {

/// The intercommunicator to the job that spawned this one.
struct Parents {
  MPI_Comm handle = nullptr;
  Context context = 0;
};
constinit Parents parents;

}  // namespace

void start_dynamic() {
  const char* port = std::getenv(parent_port_variable);
  if (port == nullptr || !job().has_launcher) {
    return;
  }
  parents.handle = join_by(dpm_component().join_parent, &Communicator::world(), port);
  Communicator& parent = Communicator::from(parents.handle);
  parent.name = "MPI_COMM_PARENT";
  parents.context = parent.context();
}

void stop_dynamic() {
  parents.handle = nullptr;
  forget_dpm_component();
}

void calls::comm_get_parent(MPI_Comm& parent) {
  // Once it is freed, its handle may in the end be given to another.
  const Communicator* found = communicator_handles.find(parents.handle);
  parent = found != nullptr && found->context() == parents.context ? parents.handle : MPI_COMM_NULL;
}

void calls::comm_disconnect(MPI_Comm& handle) {
  const Communicator& communicator = Communicator::from(handle);
  // It hears of a revocation once the communicator itself, and so its hold on links, has gone.
  const auto stand_in = make_ref<Communicator>(communicator.context(), communicator.whole_group());
  await_freed([&](const Request& request) { return request.owner.get() == &communicator; });
  comm_free(handle);
  try {
    Link::end_unused(Meeting(&stand_in->group(), derive_id(stand_in->context(), "disconnect"),
                             {stand_in.get()}));
  } catch (const Error& error) {
    // The farewells go on by themselves, and finalizing waits for them.
    if (error.error_class() != WEFT_ERR_REVOKED &&
        (error.error_class() != MPI_ERR_PROC_ABORTED || !fault_tolerant())) {
      throw;
    }
  }
  // A later MPI_Session_finalize then need not wait for these ranks to come back into MPI.
  if (!session_handles.live().empty()) {
    begin_parting([&](weft_process_name name) { return stand_in->group().contains(name); });
  }
}

}  // namespace weft
