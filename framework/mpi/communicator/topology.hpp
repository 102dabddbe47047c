// What every virtual topology has: this rank's neighbours. A topology never changes, so a
// communicator and its duplicates share it.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "support/ref.hpp"

namespace weft {

class Communicator;

class Topology : public Counted {
 public:
  explicit Topology(int topology_kind) : kind(topology_kind) {}

  /// The communicator's topology, or else MPI_ERR_TOPOLOGY.
  static const Topology& of(const Communicator& communicator);
  static const Topology& of(const Communicator& communicator, int wanted_kind);

  /// Which of `sources` to receive from n-th, when every rank sends in the order of `destinations`.
  /// On a grid, what is sent downwards arrives from above; that matters in a periodic dimension of
  /// one or two ranks, where both neighbours are the same process.
  std::size_t nth_source(std::size_t n) const { return kind == MPI_CART ? n ^ 1U : n; }

  /// MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH.
  int kind;
  /// In the order of the blocks of a neighbourhood collective. A rank may be there more than once,
  /// and the edge of a grid is MPI_PROC_NULL.
  std::vector<int> sources;
  std::vector<int> destinations;
};

}  // namespace weft
