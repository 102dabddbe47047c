// MPIX_Comm_agree and MPIX_Comm_iagree.
#include <algorithm>

#include "calls/recovery.hpp"
#include "mpi/base/requests.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/recovery/agreeing_request.hpp"

namespace weft {
namespace {

class Agreement final : public AgreeingRequest {
 public:
  Agreement(Communicator& comm, int& flag)
      : AgreeingRequest(comm),
        flag_(flag),
        side_(comm.group().contains(members().name(0)) ? 0 : 1) {
    std::vector<int> acknowledged;
    const std::vector<const Peer*> failed = comm.health.failed_members();
    for (const Peer* peer : std::span(failed).first(comm.health.acknowledged())) {
      acknowledged.push_back(members().rank_of(peer->name()));
    }
    std::ranges::sort(acknowledged);
    Ballot ballot{.acknowledged = std::move(acknowledged)};
    ballot.flags.at(side_) = static_cast<std::uint32_t>(flag);
    begin(ballot);
  }

 private:
  /// Each side of an intercommunicator gets the other's flags.
  void take(const Ballot& decision) override {
    flag_ = static_cast<int>(decision.flags.at(communicator().is_inter() ? 1 - side_ : side_));
    if (const std::optional<int> place = decision.unacknowledged()) {
      set_failure(MPI_ERR_PROC_ABORTED,
                  fmt::format("not every rank had acknowledged the failure of {}",
                              members().peer(*place).describe()));
    }
  }

  int& flag_;
  int side_;
};

}  // namespace

void calls::comm_agree(Communicator& comm, int& flag) {
  Agreement(comm, flag).finish();
}

void calls::comm_iagree(Communicator& comm, int& flag, MPI_Request& request) {
  make_room_for_request();
  request = publish(std::make_unique<Agreement>(comm, flag));
}

}  // namespace weft
