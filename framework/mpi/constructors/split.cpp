// Working out this rank's part from the choices of all.
#include "mpi/constructors/split.hpp"

#include <algorithm>

#include "calls/communicator.hpp"
#include "mpi/group/identifier.hpp"

namespace weft {
namespace {

Ref<Group> ranks_of_colour(Group& group, std::span<const SplitChoice> choices,
                           std::int64_t colour) {
  std::vector<int> ranks;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (choices[rank].colour == colour) {
      ranks.push_back(rank);
    }
  }
  std::sort(ranks.begin(), ranks.end(), [&](int left, int right) {
    return std::pair(choices[left].key, left) < std::pair(choices[right].key, right);
  });
  return group.subset(Ranges(ranks));
}

}  // namespace

Ref<Communicator> make_part(Communicator& parent, std::span<const SplitChoice> choices) {
  const Context id = parent.next_id_after_exchange();
  const std::int64_t colour = choices[parent.rank()].colour;
  if (colour == no_colour) {
    return {};
  }
  Ref<Group> remote;
  if (parent.is_inter()) {
    remote = ranks_of_colour(parent.peer_group(), choices.subspan(parent.size()), colour);
    if (remote->size() == 0) {
      return {};
    }
  }
  return make_child(parent, derive_id(id, colour), ranks_of_colour(parent.group(), choices, colour),
                    std::move(remote));
}

void calls::comm_split(Communicator& parent, int colour, int key, MPI_Comm& made) {
  if (colour < 0 && colour != MPI_UNDEFINED) {
    fail(MPI_ERR_ARG, "the colour is {}, but must be MPI_UNDEFINED or not negative", colour);
  }
  made = publish(split_communicator(parent, {colour == MPI_UNDEFINED ? no_colour : colour, key}));
}

}  // namespace weft
