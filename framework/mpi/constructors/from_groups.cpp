// Communicators made from groups alone, with no parent. A string tag tells such calls apart.
#include <cstring>

#include "calls/communicator.hpp"
#include "mpi/communicator/hints.hpp"
#include "mpi/constructors/introduction.hpp"
#include "mpi/group/identifier.hpp"

namespace weft {
namespace {

Context occasion_of_tag(const char* tag) {
  if (strnlen(tag, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN) {
    fail(MPI_ERR_ARG, "the string tag is longer than MPI_MAX_STRINGTAG_LEN, {} characters",
         MPI_MAX_STRINGTAG_LEN);
  }
  return derive_id(derive_id(0, "string tag"), tag);
}

Meeting meet_group(Group& group, Context occasion) {
  if (group.rank() == MPI_UNDEFINED) {
    fail(MPI_ERR_GROUP, "the calling process is not in the group");
  }
  return {&group, occasion, {}};
}

Ref<ErrorHandler> communicator_handler(ErrorHandler& handler) {
  if (!handler.serves(HandleKind::communicator)) {
    fail(MPI_ERR_ERRHANDLER, "the error handler was not made for communicators");
  }
  return &handler;
}

MPI_Comm publish_parentless(const Ref<Communicator>& communicator, const Info* info,
                            Ref<ErrorHandler> handler) {
  communicator->error_handler = std::move(handler);
  apply_hints(*communicator, info);
  return publish(communicator);
}

}  // namespace

void calls::comm_create_from_group(Group& group, const char* tag, const Info* info,
                                   ErrorHandler& handler, MPI_Comm& made) {
  const Ref<ErrorHandler> held = communicator_handler(handler);
  made = MPI_COMM_NULL;
  if (group.size() > 0) {
    const Meeting meeting = meet_group(group, occasion_of_tag(tag));
    made = publish_parentless(make_ref<Communicator>(meeting.agree_on_id(), &group), info, held);
  }
}

void calls::intercomm_create_from_groups(Group& local, int local_leader, MPI_Group remote_handle,
                                         int remote_leader, const char* tag, const Info* info,
                                         ErrorHandler& handler, MPI_Comm& made) {
  const Ref<ErrorHandler> held = communicator_handler(handler);
  made = MPI_COMM_NULL;
  if (local.size() == 0 || remote_handle == MPI_GROUP_EMPTY) {
    return;
  }
  const Context occasion = derive_id(occasion_of_tag(tag), "intercommunicator");
  const Meeting meeting = meet_group(local, occasion);
  const Introduction other = introduce_groups(meeting, local_leader, [&] {
    return meet_leader(local, Group::from(remote_handle), remote_leader, occasion, {});
  });
  made =
      publish_parentless(make_ref<Communicator>(other.id, &local, other.remote_group), info, held);
}

}  // namespace weft
