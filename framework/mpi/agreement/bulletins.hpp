// A bulletin says that a communicator has been revoked or broken, and reaches every living member
// once any survivor has it.
//
// Each member passes it on to the first living members 1, 2, 4 ... places after itself, and does so
// again when those die. It lists the members, so it also passes through one that has freed the
// communicator or has yet to make it. So it is kept until it is known to be of no more use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpi/agreement/letters.hpp"
#include "mpi/group/members.hpp"
#include "p2p/message/failure.hpp"

namespace weft {

struct Bulletin {
  static constexpr std::uint64_t never = UINT64_MAX;

  bool revoked = false;
  /// Collective calls fail once so many blocking ones have ended, with `breakdown`.
  std::uint64_t spared_calls = never;
  Failure breakdown;
  /// These are for passing it on.
  Parcel members;
  std::vector<int> told;
};

void start_bulletins();

/// Null if there is none on that communicator.
const Bulletin* bulletin_on(Context id);

/// This process has freed that communicator, and will not be needed to pass a bulletin on it again.
/// Copies may still be on their way, so it is forgotten only after some more have been retired.
void retire_bulletin(Context id);

/// Neither waits. The requests that they doom end at the next progress.
void announce_revocation(Context id, const Members& members);
void announce_breakdown(Context id, const Members& members, std::uint64_t spared_calls,
                        const std::string& reason);

}  // namespace weft
