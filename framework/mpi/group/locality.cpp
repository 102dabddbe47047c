// Sorting a group's ranks by node.
#include "mpi/group/locality.hpp"

#include <unordered_map>

#include "mpi/group/group.hpp"

namespace weft {

Locality::Locality(const Group& group) {
  std::unordered_map<std::uint64_t, int> numbers;
  for (int rank = 0; rank < group.size(); ++rank) {
    const int node = numbers.try_emplace(group.peer(rank).node(), nodes()).first->second;
    ranks_.resize(numbers.size());
    consecutive_ = consecutive_ && node == nodes() - 1;
    positions_.push_back({node, ranks_on(node)});
    ranks_[node].push_back(rank);
  }
}

}  // namespace weft
