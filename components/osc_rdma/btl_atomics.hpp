// Updates by a btl's atomics, which need nothing from the target's CPU. They are atomic only
// against each other, so a window that uses them does so for every aligned element of 4 or 8 bytes,
// from every rank, the owner included. They suit single elements: each costs a round trip.
#pragma once

#include <functional>

#include "areas.hpp"

namespace weft::osc_rdma {

/// Has the owner of the memory carry out an update. It answers as the osc's entry does.
using UpdateByOwner =
    std::function<weft_status(const weft_osc_update&, const weft_osc_target&, weft_completion*)>;

class BtlAtomics {
 public:
  /// Collective, over a window that is not dynamic. Each rank tries the way to itself and to the
  /// next, and unless all succeed none is `usable`. `by_owner` is for the unaligned elements of an
  /// update that has aligned ones too.
  BtlAtomics(weft_communicator* communicator, Areas& areas, UpdateByOwner by_owner);

  bool usable() const { return usable_; }

  /// Returns once the update is over, which keeps updates in order; or at once with false if its
  /// elements are not for atomics.
  bool update(const weft_osc_update& update, const weft_osc_target& target);

 private:
  /// Null if the btl's atomics do not reach that rank. It may wait.
  weft_access* access_to(int rank);

  weft_communicator* communicator_;
  Areas& areas_;
  ByRank<RemoteAccess> accesses_;
  UpdateByOwner by_owner_;
  bool usable_ = false;
};

}  // namespace weft::osc_rdma
