// A request that takes one round of a communicator's council.
#pragma once

#include "mpi/agreement/ballot.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/message/request.hpp"
#include "runtime/progress/gate.hpp"

namespace weft {

/// Neither a revocation nor a death ends it early.
class AgreeingRequest : public Request {
 public:
  explicit AgreeingRequest(Communicator& communicator);

  void cancel() override;
  std::optional<WaitRecord> record() const override;

  /// Votes, and so may complete it.
  void begin(const Ballot& ballot);
  /// For a blocking call, after `begin`. Throws any failure.
  void finish();

 protected:
  Communicator& communicator() const { return communicator_; }
  /// Both groups of the communicator, which ballots number.
  const Group& members() const { return *members_; }
  /// How many rounds came before this one.
  std::uint64_t turn() const { return turn_; }

 private:
  virtual void take(const Ballot& decision) = 0;

  Communicator& communicator_;
  Ref<Group> members_;
  std::uint64_t turn_;
  const char* made_by_ = current_call;
  bool blocks_ = false;
};

}  // namespace weft
