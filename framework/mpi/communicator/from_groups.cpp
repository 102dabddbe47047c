// Communicators made from groups alone, with no parent. A string tag tells such calls apart.
#include <cstring>

#include "calls/communicator.hpp"
#include "mpi/communicator/hints.hpp"
#include "mpi/communicator/identifier.hpp"
#include "mpi/communicator/introduction.hpp"

namespace weft {
namespace {

/// Errors go to the handler that the new communicator was to have.
class UnbornCommunicator : public ErrorTarget {
 public:
  void* handle_value() const override { return MPI_COMM_NULL; }
};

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
  return {&group, occasion};
}

MPI_Comm publish_parentless(const Info* info, const Ref<ErrorHandler>& handler,
                            const std::function<Ref<Communicator>()>& make) {
  if (!handler->serves(HandleKind::communicator)) {
    fail(MPI_ERR_ERRHANDLER, "the error handler was not made for communicators");
  }
  try {
    const Ref<Communicator> communicator = make();
    if (communicator) {
      communicator->error_handler = handler;
      apply_hints(*communicator, info);
    }
    return publish(communicator);
  } catch (const Error& error) {
    const auto target = make_ref<UnbornCommunicator>();
    target->error_handler = handler;
    fail_on(target.get(), error.error_class(), error.what());
  }
}

}  // namespace

void calls::comm_create_from_group(Group& group, const char* tag, const Info* info,
                                   ErrorHandler& handler, MPI_Comm& made) {
  made = publish_parentless(info, &handler, [&]() -> Ref<Communicator> {
    if (group.size() == 0) {
      return {};
    }
    const Meeting meeting = meet_group(group, occasion_of_tag(tag));
    return make_ref<Communicator>(meeting.agree_on_id(), &group);
  });
}

void calls::intercomm_create_from_groups(Group& local, int local_leader, MPI_Group remote_handle,
                                         int remote_leader, const char* tag, const Info* info,
                                         ErrorHandler& handler, MPI_Comm& made) {
  made = publish_parentless(info, &handler, [&]() -> Ref<Communicator> {
    if (local.size() == 0 || remote_handle == MPI_GROUP_EMPTY) {
      return {};
    }
    const Context occasion = derive_id(occasion_of_tag(tag), "intercommunicator");
    const Meeting meeting = meet_group(local, occasion);
    const Introduction other = introduce_groups(meeting, local_leader, [&] {
      return meet_leader(local, Group::from(remote_handle), remote_leader, occasion);
    });
    return make_ref<Communicator>(other.id, &local, other.remote_group);
  });
}

}  // namespace weft
