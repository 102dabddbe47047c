// Graph and distributed graph topologies.
#include <algorithm>
#include <random>

#include "support.hpp"

namespace weft::test {
namespace {

/// Each neighbour with its weight, which is -1 where none was given back.
using WeightedRanks = std::vector<std::array<int, 2>>;

struct Neighbourhood {
  WeightedRanks in;
  WeightedRanks out;
  int weighted = -1;
};

WeightedRanks zipped(const Ints& neighbours, const Ints& weights) {
  WeightedRanks pairs;
  for (std::size_t index = 0; index < neighbours.size(); ++index) {
    pairs.push_back({neighbours[index], weights[index]});
  }
  return pairs;
}

Neighbourhood neighbourhood_in(MPI_Comm graph) {
  Neighbourhood found;
  int in = -1;
  int out = -1;
  OK(MPI_Dist_graph_neighbors_count(graph, &in, &out, &found.weighted));
  std::array<Ints, 4> lists{Ints(in), Ints(in, -1), Ints(out), Ints(out, -1)};
  OK(MPI_Dist_graph_neighbors(graph, in, lists[0].data(), lists[1].data(), out, lists[2].data(),
                              lists[3].data()));
  found.in = zipped(lists[0], lists[1]);
  found.out = zipped(lists[2], lists[3]);
  return found;
}

int topology_kind(MPI_Comm communicator) {
  int kind = -1;
  OK(MPI_Topo_test(communicator, &kind));
  return kind;
}

TEST(Graphs, EveryRankHoldsTheWholeGraph) {
  // Node n has edges to all the nodes below it; the last rank is left out.
  const int nodes = ranks() - 1;
  Ints index;
  Ints edges;
  for (int node = 0; node < nodes; ++node) {
    const Ints below = world_ranks(node - 1, -1);
    edges.insert(edges.end(), below.begin(), below.end());
    index.push_back(length(edges));
  }
  Comm graph;
  OK(MPI_Graph_create(MPI_COMM_WORLD, nodes, index.data(), edges.data(), 0, &graph));
  expect_members_or_null(graph, world_ranks(0, 1, nodes));
  int count = -1;
  OK(MPI_Graph_map(MPI_COMM_WORLD, nodes, index.data(), edges.data(), &count));
  EXPECT_EQ(count, graph.null() ? MPI_UNDEFINED : rank());
  if (graph.null()) {
    return;
  }
  EXPECT_EQ(topology_kind(dup(graph)), MPI_GRAPH);
  Ints sizes(2);
  OK(MPI_Graphdims_get(graph, &sizes[0], &sizes[1]));
  EXPECT_EQ(sizes, (Ints{nodes, length(edges)}));
  Ints index_back(index.size());
  Ints edges_back(edges.size());
  OK(MPI_Graph_get(graph, nodes, length(edges), index_back.data(), edges_back.data()));
  EXPECT_EQ(index_back, index);
  EXPECT_EQ(edges_back, edges);
  for (int node = 0; node < nodes; ++node) {
    OK(MPI_Graph_neighbors_count(graph, node, &count));
    EXPECT_EQ(count, node);
    Ints first_only(2, -1);
    OK(MPI_Graph_neighbors(graph, node, 1, first_only.data()));
    EXPECT_EQ(first_only, (Ints{node - 1, -1}));
  }
}

TEST(Graphs, EdgesGivenByAnyRankReachBothTheirEnds) {
  for (const int edge_count : {0, 5, 20000}) {
    std::mt19937 random(edge_count);
    const auto any_rank = [&, size = ranks()] { return static_cast<int>(random() % size); };
    const int me = rank();
    Ints sources;
    Ints destinations;
    Ints weights;
    Neighbourhood expected;
    for (int weight = 0; weight < edge_count; ++weight) {
      const int from = any_rank();
      const int to = any_rank();
      if (any_rank() == me) {
        sources.push_back(from);
        destinations.push_back(to);
        weights.push_back(weight);
      }
      if (from == me) {
        expected.out.push_back({to, weight});
      }
      if (to == me) {
        expected.in.push_back({from, weight});
      }
    }
    Comm graph;
    OK(MPI_Dist_graph_create(MPI_COMM_WORLD, length(sources), sources.data(),
                             Ints(sources.size(), 1).data(), destinations.data(),
                             weights.empty() ? MPI_WEIGHTS_EMPTY : weights.data(), MPI_INFO_NULL, 0,
                             &graph));
    std::sort(expected.in.begin(), expected.in.end());
    std::sort(expected.out.begin(), expected.out.end());
    const Neighbourhood found = neighbourhood_in(graph);
    EXPECT_EQ(found.in, expected.in);
    EXPECT_EQ(found.out, expected.out);
    EXPECT_EQ(found.weighted, 1);
  }
}

TEST(Graphs, AdjacentEdgesKeepTheirOrderWithOrWithoutWeights) {
  const Ints in = world_ranks(ranks() - 1, -1);
  const Ints out = world_ranks(0, 1);
  for (const bool weighted : {false, true}) {
    Comm graph;
    OK(MPI_Dist_graph_create_adjacent(
        MPI_COMM_WORLD, ranks(), in.data(), weighted ? out.data() : MPI_UNWEIGHTED, ranks(),
        out.data(), weighted ? in.data() : MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph));
    EXPECT_EQ(topology_kind(graph), MPI_DIST_GRAPH);
    const Neighbourhood found = neighbourhood_in(graph);
    const Ints untouched(ranks(), -1);
    EXPECT_EQ(found.weighted, weighted ? 1 : 0);
    EXPECT_EQ(found.in, zipped(in, weighted ? out : untouched));
    EXPECT_EQ(found.out, zipped(out, weighted ? in : untouched));
  }
}

TEST(Graphs, WrongArgumentsAreRefused) {
  EXPECT_EQ(topology_kind(MPI_COMM_WORLD), MPI_UNDEFINED);
  const int zero = 0;
  const int one = 1;
  const int negative = -1;
  Comm made;
  EXPECT_CLASS(MPI_Graph_create(MPI_COMM_SELF, 2, Ints{0, 0}.data(), &zero, 0, &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Graph_create(MPI_COMM_SELF, 1, &negative, &zero, 0, &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Graph_create(MPI_COMM_SELF, 1, &one, &one, 0, &made), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Graph_create(MPI_COMM_SELF, 1, &one, nullptr, 0, &made), MPI_ERR_ARG);
  const auto distribute = [&](const int* degree, const int* destination, const int* weight) {
    return MPI_Dist_graph_create(MPI_COMM_SELF, 1, &zero, degree, destination, weight,
                                 MPI_INFO_NULL, 0, &made);
  };
  EXPECT_CLASS(distribute(&negative, &zero, &one), MPI_ERR_ARG);
  EXPECT_CLASS(distribute(&one, &one, &one), MPI_ERR_RANK);
  EXPECT_CLASS(distribute(&one, &zero, &negative), MPI_ERR_ARG);
  EXPECT_CLASS(distribute(&one, &zero, MPI_WEIGHTS_EMPTY), MPI_ERR_ARG);
  EXPECT_CLASS(MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, &zero, &one, 1, &zero,
                                              MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made),
               MPI_ERR_ARG);
  EXPECT_TRUE(made.null());
}

}  // namespace
}  // namespace weft::test
