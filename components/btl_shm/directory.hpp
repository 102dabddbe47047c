// The layout of an inbox: a directory, and then the rings that senders claim from it. Pages are
// taken when first touched, so rings that nobody uses cost address space only.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "ring.hpp"
#include "rota.hpp"
#include "stage.hpp"

namespace weft::shm {

enum class RingState : std::uint8_t {
  free,
  claimed,  ///< A sender is filling in the head.
  open,
  closed  ///< The sender has finished; the owner frees it once it is empty.
};

struct Directory {
  /// A bit of `news`: a ring has opened or closed.
  static constexpr std::uint64_t states_changed = std::uint64_t{1} << Rota::call_groups;

  /// That bit, and the calls of senders, as `Rota::call_of` gives them. The owner reads it at every
  /// turn, and clears it.
  alignas(line_pair_size) std::atomic<std::uint64_t> news;
  std::atomic<std::uint32_t> rings_claimed;

  /// A state for each ring follows.
  std::atomic<RingState>& state(std::uint32_t ring) {
    return reinterpret_cast<std::atomic<RingState>*>(this + 1)[ring];
  }
};

/// The first senders get roomy rings. Later ones get small rings, so that a job in which every rank
/// talks to every other stays small.
struct InboxShape {
  std::uint32_t rings;
  std::uint32_t large_rings;
  RingShape large;
  RingShape small;

  RingShape shape_of(std::uint32_t ring) const { return ring < large_rings ? large : small; }
  std::size_t directory_size() const { return (sizeof(Directory) + rings + 4095) & ~4095UL; }
  std::size_t offset_of(std::uint32_t ring) const {
    const std::size_t large_ones = std::min(ring, large_rings);
    return directory_size() + large_ones * large.footprint() +
           (ring - large_ones) * small.footprint();
  }
  std::size_t stage_offset() const { return offset_of(rings); }
};

/// What a process publishes.
struct Address {
  weft_shared inbox;
  InboxShape shape;
  /// Where `inbox.pid` names this process, or 0 if that is unknown.
  std::uint64_t pid_namespace;
};

}  // namespace weft::shm
