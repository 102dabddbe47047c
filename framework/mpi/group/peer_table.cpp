// Open addressing, in which the first try is the rank's own low bits.
#include "mpi/group/peer_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace weft {
namespace {

constexpr std::uint32_t first_slots = 256;

}  // namespace

std::uint32_t PeerTable::place_of(int rank) const {
  // Peers are often a power of two apart, and so share a home. Each leaves it by an odd step of its
  // own, which reaches every slot.
  const auto bits = static_cast<std::uint32_t>(rank);
  const auto step = static_cast<std::uint32_t>(bits * 0x9e3779b97f4a7c15 >> 32U) | 1U;
  std::uint32_t place = bits & mask_;
  while (slots_[place].rank != rank && slots_[place].peer != nullptr) {
    place = (place + step) & mask_;
  }
  return place;
}

void PeerTable::add(int rank, Peer& peer, int ranks) {
  const std::uint32_t enough = std::bit_ceil(static_cast<std::uint32_t>(ranks));
  const std::uint32_t count = mask_ + 1;
  if (count < enough && 2 * (used_ + 1) > count) {
    const std::uint32_t larger = std::min(enough, std::max(2 * count, first_slots));
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(larger));
    mask_ = larger - 1;
    for (const Slot& slot : old) {
      if (slot.peer != nullptr) {
        slots_[place_of(slot.rank)] = slot;
      }
    }
  }
  slots_[place_of(rank)] = {rank, &peer};
  ++used_;
}

}  // namespace weft
