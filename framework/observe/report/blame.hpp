// Who waits for whom: the holders of locks, and cycles of ranks.
#pragma once

#include <unordered_map>
#include <vector>

#include "observe/snapshot.hpp"

namespace weft {

/// A rank's own records are all that says which locks it holds or wants.
class Locks {
 public:
  explicit Locks(Jobs jobs);

  struct Obstacle {
    enum class Kind : std::uint8_t {
      unknown,
      held_exclusively,
      held_shared,
      /// Locks are fair, so a shared one may have to wait for an exclusive one that is wanted.
      wanted_exclusively,
      /// A rank that is in MPI_Win_lock_all may have some of the locks already.
      being_taken
    };
    Kind kind = Kind::unknown;
    std::vector<RankOfJob> ranks{};
  };
  /// What keeps `waiter` from the lock.
  Obstacle obstacle_to(const Batch& wanted, RankOfJob waiter) const;

 private:
  struct Claim {
    RankOfJob rank;
    const Batch* lock;
    bool held;
  };

  /// By the window's id.
  std::unordered_map<std::uint64_t, std::vector<Claim>> claims_;
};

/// Ranks of which each waits for the next, and the last for the first.
using Cycle = std::vector<RankOfJob>;

/// At most one for each job, though it may pass through others. All its ranks have a standstill.
std::vector<Cycle> find_cycles(Jobs jobs);

}  // namespace weft
