// What MPI_Finalize and MPI_Session_finalize wait for, and in which order.
#include "mpi/environment/finishing.hpp"

#include "mpi/base/codes.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/file/file.hpp"
#include "mpi/request/freed.hpp"
#include "mpi/window/lifecycle.hpp"
#include "p2p/lifecycle.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/launcher.hpp"
#include "runtime/peers/peer.hpp"

namespace weft {
namespace {

bool descends_from(const Request& request, const Counted* origin) {
  return request.owner && static_cast<const ErrorTarget&>(*request.owner).origin() == origin;
}

/// The job's last barriers show whether such a message will ever be matched.
bool is_decided_by_job(const Request& request) {
  const std::optional<Transfer> transfer = request.transfer();
  return transfer &&
         (transfer->destination == nullptr || in_own_job(transfer->destination->name()));
}

void end_objects(const Counted* origin) {
  stop_files(origin);
  stop_windows(origin);
  Link::end_all(origin);
}

}  // namespace

void finish_session(const Counted& session) {
  await_freed([&](const Request& request) { return descends_from(request, &session); });
  end_objects(&session);
}

void finish_world() {
  await_freed([](const Request& request) {
    return descends_from(request, nullptr) && !is_decided_by_job(request);
  });
  end_objects(nullptr);
  part_from_job(Communicator::world().context_for(ContextUse::finalize), Datatype::byte(), [] {
    end_transfers([](const Request& request) {
      return descends_from(request, nullptr) && is_decided_by_job(request);
    });
  });
}

void end_job_on_loss(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.error_class() == MPI_ERR_PROC_ABORTED || launcher::has_lost_peer()) {
      fatal(error.error_class(), failure_line(error.error_class(), error.what()));
    }
    throw;
  }
}

}  // namespace weft
