// The neighbourhood collectives, on grids and on a graph with repeated edges.
#include "scenario.hpp"

namespace weft::test {
namespace {

/// A topology, and for each incoming block who sends it and which of their blocks it is.
struct Neighborhood {
  struct Origin {
    int rank;
    int block;
  };

  MPI_Comm communicator = MPI_COMM_NULL;
  int destinations = 0;
  std::vector<Origin> origins;
};

Neighborhood make_grid(int periodic) {
  Neighborhood grid{.destinations = 4};
  std::array<int, 2> sizes{};
  const std::array<int, 2> periods{periodic, periodic};
  OK(MPI_Dims_create(ranks(), 2, sizes.data()));
  OK(MPI_Cart_create(MPI_COMM_WORLD, 2, sizes.data(), periods.data(), 0, &grid.communicator));
  for (int dimension = 0; dimension < 2; ++dimension) {
    int below = 0;
    int above = 0;
    OK(MPI_Cart_shift(grid.communicator, dimension, 1, &below, &above));
    grid.origins.push_back({below, 2 * dimension + 1});
    grid.origins.push_back({above, 2 * dimension});
  }
  return grid;
}

/// Each rank sends to the next, to itself, and to the next again.
Neighborhood make_graph() {
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  Neighborhood graph{.destinations = 3, .origins = {{previous, 0}, {rank(), 1}, {previous, 2}}};
  const std::array<int, 3> sources{previous, rank(), previous};
  const std::array<int, 3> destinations{next, rank(), next};
  const std::array<int, 3> weights{1, 1, 1};
  OK(MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, sources.data(), weights.data(), 3,
                                    destinations.data(), weights.data(), MPI_INFO_NULL, 0,
                                    &graph.communicator));
  return graph;
}

void try_neighbors(const Neighborhood& around, int length, bool personal, bool varying) {
  const Shape send_shape(rank() % 2 == 0 ? Shape::gapped : Shape::plain);
  const Shape receive_shape(rank() % 3 == 0 ? Shape::paired : Shape::gapped);
  const auto length_of = [&](int sender, int block) {
    return varying ? (std::max(sender, 0) + (personal ? block : 0)) % 3 * length : length;
  };
  std::vector<int> sent(personal ? around.destinations : 1);
  for (std::size_t block = 0; block < sent.size(); ++block) {
    sent[block] = length_of(rank(), block);
  }
  std::vector<int> received;
  for (const auto& [sender, block] : around.origins) {
    received.push_back(length_of(sender, block));
  }
  const Blocks::Order order = varying ? Blocks::backwards_with_gaps : Blocks::adjacent;
  Blocks out(send_shape, sent, personal ? order : Blocks::adjacent);
  Blocks in(receive_shape, received, order);
  Blocks expected = in;
  const Trial trial{in, expected, [&](int pass) {
                      for (int block = 0; block < std::ssize(sent); ++block) {
                        out.fill(block, [&](int n) { return datum(rank(), block, n, pass); });
                      }
                      for (int block = 0; block < std::ssize(received); ++block) {
                        const Neighborhood::Origin origin = around.origins[block];
                        if (origin.rank != MPI_PROC_NULL) {
                          expected.fill(block, [&](int n) {
                            return datum(origin.rank, personal ? origin.block : 0, n, pass);
                          });
                        }
                      }
                    }};
  MPI_Comm communicator = around.communicator;
  if (!personal && !varying) {
    RUN_FORMS(trial, Neighbor_allgather, Ineighbor_allgather, out.data(), out.counts[0], out.type,
              in.data(), in.counts[0], in.type, communicator);
  } else if (!personal) {
    RUN_FORMS(trial, Neighbor_allgatherv, Ineighbor_allgatherv, out.data(), out.counts[0], out.type,
              in.data(), in.counts.data(), in.displacements.data(), in.type, communicator);
  } else if (!varying) {
    RUN_FORMS(trial, Neighbor_alltoall, Ineighbor_alltoall, out.data(), out.counts[0], out.type,
              in.data(), in.counts[0], in.type, communicator);
  } else {
    RUN_FORMS(trial, Neighbor_alltoallv, Ineighbor_alltoallv, out.data(), out.counts.data(),
              out.displacements.data(), out.type, in.data(), in.counts.data(),
              in.displacements.data(), in.type, communicator);
    const std::vector<MPI_Aint> from(out.byte_displacements.begin(), out.byte_displacements.end());
    const std::vector<MPI_Aint> to(in.byte_displacements.begin(), in.byte_displacements.end());
    RUN_FORMS(trial, Neighbor_alltoallw, Ineighbor_alltoallw, out.data(), out.counts.data(),
              from.data(), out.types.data(), in.data(), in.counts.data(), to.data(),
              in.types.data(), communicator);
  }
}

void try_all_calls(Neighborhood around) {
  for (const int length : {0, 2, 600}) {
    for (const bool personal : {false, true}) {
      try_neighbors(around, length, personal, false);
      try_neighbors(around, length, personal, true);
    }
  }
  OK(MPI_Comm_free(&around.communicator));
}

TEST(Neighbors, BlocksBeyondTheEdgeOfAGridStayUntouched) {
  try_all_calls(make_grid(0));
}

// In a dimension of one or two ranks, both neighbours are the same process.
TEST(Neighbors, WhatIsSentDownwardsArrivesFromAbove) {
  try_all_calls(make_grid(1));
}

TEST(Neighbors, RepeatedEdgesMatchInOrder) {
  try_all_calls(make_graph());
}

}  // namespace
}  // namespace weft::test
