// Duplicating and freeing communicators. Neither sends a message: a duplicate's id follows from its
// parent's, and whatever arrives for it early waits among the unexpected messages.
#include "calls/communicator.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/communicator/hints.hpp"

namespace weft {
namespace {

MPI_Comm duplicate_communicator(const Ref<Communicator>& parent, Context id, const Info* info) {
  const Ref<Communicator> copy = make_child(*parent, id, &parent->group(), &parent->peer_group());
  copy->topology = parent->topology;
  apply_hints(*copy, info);
  const MPI_Comm handle = publish(copy);
  try {
    parent->attributes.copy_to(parent->handle(), copy->attributes);
  } catch (const std::exception&) {
    try {
      copy->attributes.clear(handle);
    } catch (const Error&) {
      // The copy callback's failure is the one to report.
    }
    copy->withdraw();
    throw;
  }
  return handle;
}

}  // namespace

void calls::comm_dup(Communicator& parent, MPI_Comm& made) {
  comm_dup_with_info(parent, nullptr, made);
}

void calls::comm_dup_with_info(Communicator& parent, const Info* info, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  made = duplicate_communicator(&parent, parent.next_id(), info);
}

void calls::comm_idup(Communicator& parent, MPI_Comm& made, MPI_Request& request) {
  comm_idup_with_info(parent, nullptr, made, request);
}

void calls::comm_idup_with_info(Communicator& parent, const Info* info, MPI_Comm& made,
                                MPI_Request& request) {
  made = MPI_COMM_NULL;
  make_room_for_request();
  if (const Failure* failure = parent.interruption(ContextUse::program)) {
    request = publish(failed_request(parent, *failure));
    return;
  }
  made = duplicate_communicator(&parent, parent.next_nonblocking_id(), info);
  request = publish_completed();
}

void calls::comm_free(MPI_Comm& handle) {
  const Ref<Communicator> communicator(&Communicator::from(handle));
  if (communicator_handles.predefined(handle)) {
    fail(MPI_ERR_COMM, "{} is predefined and cannot be freed", communicator->label());
  }
  communicator->attributes.clear(handle);
  communicator->withdraw();
  handle = MPI_COMM_NULL;
}

}  // namespace weft
