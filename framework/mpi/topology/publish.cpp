// Giving a communicator a topology, and telling which kind it has.
#include "mpi/topology/publish.hpp"

#include "calls/topology.hpp"
#include "mpi/communicator/hints.hpp"

namespace weft {

MPI_Comm publish_with_topology(Communicator& parent, Context id, int size,
                               const Ref<const Topology>& topology, const Info* info) {
  if (parent.rank() >= size) {
    return MPI_COMM_NULL;
  }
  const Ref<Communicator> child =
      make_child(parent, id, parent.group().subset(Ranges(StridedRange{0, size})));
  child->topology = topology;
  apply_hints(*child, info);
  return publish(child);
}

void calls::topo_test(Communicator& communicator, int& kind) {
  kind = communicator.topology ? communicator.topology->kind : MPI_UNDEFINED;
}

}  // namespace weft
