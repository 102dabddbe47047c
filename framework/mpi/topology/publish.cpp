// Giving a communicator a topology, and telling which kind it has.
#include "mpi/topology/publish.hpp"

#include <numeric>

#include "calls/topology.hpp"
#include "mpi/communicator/hints.hpp"

namespace weft {

MPI_Comm publish_with_topology(Communicator& parent, int size, const Ref<const Topology>& topology,
                               const Info* info) {
  const Context id = parent.next_id();
  if (parent.rank() >= size) {
    return MPI_COMM_NULL;
  }
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  const Ref<Communicator> child = make_child(parent, id, parent.group().subset(ranks));
  child->topology = topology;
  apply_hints(*child, info);
  return publish(child);
}

void calls::topo_test(Communicator& communicator, int& kind) {
  kind = communicator.topology ? communicator.topology->kind : MPI_UNDEFINED;
}

}  // namespace weft
