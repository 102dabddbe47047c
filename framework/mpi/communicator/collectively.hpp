// Collective calls that are made of several exchanges, such as constructors. A rank that gives up
// between two of them would leave the others waiting, so it breaks the communicator.
#pragma once

#include <weft/error.hpp>

#include "mpi/communicator/communicator.hpp"

namespace weft {

/// Runs `body` as one blocking collective call.
template <class Body>
auto collectively(Communicator& communicator, Body body) {
  const Health::Call call(communicator.health);
  try {
    return body();
  } catch (const Error& error) {
    if (error.error_class() == MPI_ERR_PROC_ABORTED) {
      communicator.health.break_down(error.what());
    }
    throw;
  }
}

/// While it lives, `ward` shares the fate of `parent`.
class Wardship {
 public:
  Wardship(Communicator& parent, Communicator& ward) : ward_(&ward) {
    ward_->health.share_fate_of(&parent.health);
  }
  Wardship(const Wardship&) = delete;
  Wardship& operator=(const Wardship&) = delete;
  /// The ward lives on, so it keeps its messages even if `parent` has been interrupted by now.
  ~Wardship() { ward_->health.share_fate_of(nullptr); }

 private:
  Ref<Communicator> ward_;
};

/// The same for a call on `parent` whose exchanges are on `ward`, a new communicator. It may have
/// succeeded on other ranks, so a failure here is passed on to their `ward` too.
template <class Body>
auto collectively(Communicator& parent, Communicator& ward, Body body) {
  const Ref<Communicator> held(&parent);
  const Wardship wardship(parent, ward);
  try {
    return collectively(parent, body);
  } catch (const Error& error) {
    if (error.error_class() == MPI_ERR_PROC_ABORTED) {
      ward.health.break_down(error.what());
    } else if (error.error_class() == WEFT_ERR_REVOKED) {
      ward.health.revoke();
    }
    throw;
  }
}

}  // namespace weft
