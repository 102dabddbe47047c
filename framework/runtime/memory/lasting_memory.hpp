// Lasting memory: ranges whose pages are known to stay in place until we hear otherwise, so that
// something may be kept for them, such as a network adapter's registration.
#pragma once

#include <weft/base.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "support/ref.hpp"

namespace weft {

/// Nothing shorter is worth keeping track of.
inline constexpr std::size_t shortest_lasting_memory = 4096;

struct LastingMemory {
  weft_run whole;
  /// Released when the pledge ends, by which time the memory may be gone, and after a fork, which
  /// may have moved its pages.
  std::vector<Ref<Counted>> keepsakes;
};

/// The lasting memory that holds all of `part`, or null. Of several, one of the largest is chosen.
LastingMemory* find_lasting_memory(weft_run part);

/// Makes memory last for as long as this object does.
class Pledge {
 public:
  /// While `holds` answers false the memory may be gone, and another's may be at its address.
  explicit Pledge(weft_run memory, std::function<bool()> holds = {}) noexcept;
  Pledge(const Pledge&) = delete;
  Pledge& operator=(const Pledge&) = delete;
  ~Pledge();

 private:
  weft_run memory_;
  std::uint64_t serial_;
};

/// For an allocator, whose memory lasts until `revoke_pledges`.
void pledge_allocation(weft_run memory) noexcept;
/// The memory is about to go, whatever has been promised of any part of it.
void revoke_pledges(weft_run memory);
void release_keepsakes();

/// These need no gate, but forks must take turns.
void note_fork_begins();
void note_fork_ends();
/// Nothing lasts in a child, and what its parent keeps is left alone.
void note_forked_child();

}  // namespace weft
