#include "mpi/topology/topology.hpp"

#include <numeric>

#include "calls/topology.hpp"
#include "mpi/communicator/hints.hpp"

namespace weft {
namespace {

const char* topology_kind_name(int kind) {
  if (kind == MPI_CART) {
    return "Cartesian";
  }
  return kind == MPI_GRAPH ? "graph" : "distributed graph";
}

}  // namespace

const Topology& Topology::of(const Communicator& communicator) {
  if (!communicator.topology) {
    fail(MPI_ERR_TOPOLOGY, "{} has no topology", communicator.label());
  }
  return *communicator.topology;
}

const Topology& Topology::of(const Communicator& communicator, int wanted_kind) {
  const Topology& topology = of(communicator);
  if (topology.kind != wanted_kind) {
    fail(MPI_ERR_TOPOLOGY, "{} has a {} topology, and this call needs a {} one",
         communicator.label(), topology_kind_name(topology.kind), topology_kind_name(wanted_kind));
  }
  return topology;
}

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
