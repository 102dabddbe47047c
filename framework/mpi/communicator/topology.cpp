// Finding the topology that a call needs.
#include "mpi/communicator/topology.hpp"

#include "mpi/communicator/communicator.hpp"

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

}  // namespace weft
