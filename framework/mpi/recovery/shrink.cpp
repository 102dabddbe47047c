// MPIX_Comm_shrink and MPIX_Comm_ishrink: an agreement on who has failed.
#include <algorithm>

#include "calls/recovery.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/recovery/agreeing_request.hpp"

namespace weft {
namespace {

/// The new communicator exists from the start, so that a nonblocking call can give its handle at
/// once. Until the decision it has its parent's groups.
class Shrinking final : public AgreeingRequest {
 public:
  explicit Shrinking(Communicator& parent)
      : AgreeingRequest(parent),
        made(make_child(parent, derive_id(derive_id(parent.context(), "shrink"), turn()),
                        &parent.group(), &parent.peer_group())) {}

  const Ref<Communicator> made;

 private:
  Ref<Group> survivors_of(Group& group, const Ballot& decision) const {
    std::vector<int> failed{group.size()};
    for (const int place : decision.failed) {
      if (const int rank = group.rank_of(members().name(place)); rank != MPI_UNDEFINED) {
        failed.push_back(rank);
      }
    }
    std::ranges::sort(failed);
    Ranges survivors;
    int first = 0;
    for (const int end : failed) {
      if (end > first) {
        survivors.add(StridedRange{first, end - first});
      }
      first = end + 1;
    }
    return group.subset(survivors);
  }

  void take(const Ballot& decision) override {
    const Communicator& parent = communicator();
    const Ref<Group> local = survivors_of(parent.group(), decision);
    const Ref<Group> remote =
        parent.is_inter() ? survivors_of(parent.peer_group(), decision) : local;
    if (remote->size() != 0) {
      made->regroup(local, remote);
    } else {
      set_failure(MPI_ERR_COMM,
                  "every process of the remote group has failed, so no intercommunicator is left");
    }
  }
};

}  // namespace

void calls::comm_shrink(Communicator& comm, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  Shrinking shrinking(comm);
  shrinking.begin({});
  shrinking.finish();
  made = publish(shrinking.made);
}

void calls::comm_ishrink(Communicator& comm, MPI_Comm& made, MPI_Request& request) {
  made = MPI_COMM_NULL;
  make_room_for_request();
  auto shrinking = std::make_unique<Shrinking>(comm);
  made = publish(shrinking->made);
  shrinking->begin({});
  request = publish(std::move(shrinking));
}

}  // namespace weft
