// Splitting a communicator: every rank learns every other's choice, and works out its own part.
#pragma once

#include <cstdint>
#include <vector>

#include "mpi/collective/internal.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/constructors/introduction.hpp"

namespace weft {

/// The colour of a rank that joins no part.
inline constexpr std::int64_t no_colour = -1;

struct SplitChoice {
  std::int64_t colour = no_colour;
  std::int64_t key = 0;
};

/// The value of every rank of the local group, and then of the remote group, if there is one.
template <class T>
std::vector<T> gather_from_both_sides(Communicator& communicator, const T& mine) {
  std::vector<T> all(communicator.size());
  allgather(communicator.local_side(), std::as_bytes(std::span(&mine, 1)), all.data());
  if (communicator.is_inter()) {
    const Parcel theirs = hear_other_side(communicator, std::as_bytes(std::span(all)));
    WireReader reader(theirs);
    for (int rank = 0; rank < communicator.peer_count(); ++rank) {
      all.push_back(reader.value<T>());
    }
  }
  return all;
}

/// This rank's part, or null, given the choices of both sides. It takes the parent's next id.
Ref<Communicator> make_part(Communicator& parent, std::span<const SplitChoice> choices);

/// Collective.
inline Ref<Communicator> split_communicator(Communicator& parent, SplitChoice mine) {
  return make_part(parent, gather_from_both_sides(parent, mine));
}

}  // namespace weft
