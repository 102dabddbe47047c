// The peers that a group has been asked for, by rank. Its size follows their number.
#pragma once

#include <cstdint>
#include <vector>

namespace weft {

class Peer;

/// It holds no references. In a small group every rank has a home slot to itself; in a large one,
/// a rank whose home is taken lies a few steps further on.
class PeerTable {
 public:
  struct Slot {
    int rank = -1;
    Peer* peer = nullptr;
  };

  const Slot& home_of(int rank) const { return slots_[static_cast<std::uint32_t>(rank) & mask_]; }
  Peer* find(int rank) const { return slots_[place_of(rank)].peer; }
  /// `rank` is not there yet, and is one of `ranks`.
  void add(int rank, Peer& peer, int ranks);

 private:
  /// Where it is, or else the free slot for it.
  std::uint32_t place_of(int rank) const;

  /// A power of two of them, of which at most half are used unless there is one for every rank.
  std::vector<Slot> slots_ = std::vector<Slot>(1);
  std::uint32_t mask_ = 0;
  std::uint32_t used_ = 0;
};

}  // namespace weft
