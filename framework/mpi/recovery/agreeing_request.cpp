// Voting, and waiting for the decision.
#include "mpi/recovery/agreeing_request.hpp"

#include "mpi/agreement/council.hpp"
#include "mpi/profile/notes.hpp"
#include "p2p/waiting/wait.hpp"

namespace weft {

AgreeingRequest::AgreeingRequest(Communicator& communicator)
    : communicator_(communicator),
      members_(communicator.whole_group()),
      turn_(communicator.health.take_turn_in_council()) {
  owner = &communicator;
}

void AgreeingRequest::cancel() {
  fail(MPI_ERR_REQUEST, "an agreement cannot be cancelled; wait for it instead");
}

std::optional<WaitRecord> AgreeingRequest::record() const {
  WaitRecord record{{.object = owner->record()}, WaitRecord::Kind::collective};
  if (!blocks_) {
    record.made_by = std::string_view(made_by_);
    record.nonblocking = true;
  }
  return record;
}

void AgreeingRequest::begin(const Ballot& ballot) {
  activate();
  vote(communicator_.context(), ballot, [this](const Ballot& decision) {
    take(decision);
    complete();
  });
}

void AgreeingRequest::finish() {
  blocks_ = true;
  if (profiling) [[unlikely]] {
    note_party(communicator_);
  }
  note_collective(communicator_.context());
  finish_request(*this, "the other ranks in an agreement");
}

}  // namespace weft
