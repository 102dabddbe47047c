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
  /// Collective, over a window that is not dynamic. Unless every rank reaches every other, none is
  /// `usable`. `by_owner` is for the unaligned elements of an update that has aligned ones too.
  BtlAtomics(const weft_osc_setup& setup, Areas& areas, UpdateByOwner by_owner);

  bool usable() const { return !accesses_.empty(); }

  /// Returns once the update is over, which keeps updates in order; or at once with false if its
  /// elements are not for atomics.
  bool update(const weft_osc_update& update, const weft_osc_target& target) const;

 private:
  /// By rank.
  std::vector<RemoteAccess> accesses_;
  UpdateByOwner by_owner_;
};

}  // namespace weft::osc_rdma
