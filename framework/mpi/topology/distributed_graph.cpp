// Distributed graph topologies, of which a rank holds only its own edges.
#include <algorithm>
#include <tuple>

#include "calls/topology.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/meeting.hpp"
#include "mpi/group/identifier.hpp"
#include "mpi/topology/lists.hpp"
#include "mpi/topology/publish.hpp"

namespace weft {
namespace {

class DistributedGraph : public Topology {
 public:
  explicit DistributedGraph(bool has_weights) : Topology(MPI_DIST_GRAPH), weighted(has_weights) {}

  static const DistributedGraph& of(const Communicator& communicator) {
    return static_cast<const DistributedGraph&>(Topology::of(communicator, MPI_DIST_GRAPH));
  }

  bool weighted;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

std::vector<int> checked_neighbours(const Communicator& communicator, const int* ranks,
                                    std::int64_t count, const char* argument) {
  for (const int rank : checked_list(ranks, count, argument)) {
    if (rank < 0 || rank >= communicator.size()) {
      fail(MPI_ERR_RANK, "'{}' names rank {}, but the communicator has {} ranks", argument, rank,
           communicator.size());
    }
  }
  return {ranks, ranks + count};
}

/// Empty for MPI_UNWEIGHTED.
std::vector<int> checked_weights(const int* weights, std::int64_t count, const char* argument) {
  if (weights == MPI_UNWEIGHTED || count == 0) {
    return {};
  }
  if (weights == MPI_WEIGHTS_EMPTY) {
    fail(MPI_ERR_ARG, "'{}' is MPI_WEIGHTS_EMPTY, but there are {} edges", argument, count);
  }
  for (const int weight : checked_list(weights, count, argument)) {
    if (weight < 0) {
      fail(MPI_ERR_ARG, "'{}' holds the negative weight {}", argument, weight);
    }
  }
  return {weights, weights + count};
}

void copy_weights(const std::vector<int>& weights, int* to, int room, const char* argument) {
  if (to != MPI_UNWEIGHTED && to != MPI_WEIGHTS_EMPTY) {
    copy_list(weights, to, room, argument);
  }
}

/// One end of an edge, on its way to the rank `owner`.
struct EdgeEnd {
  int owner;
  int incoming;
  int neighbour;
  int weight;
};

/// Takes every end to its owner in a logarithmic number of steps, with no array as long as the
/// communicator. Each step halves the range of ranks, and hands over the ends for the other half.
void deliver_edge_ends(const Meeting& meeting, std::vector<EdgeEnd>& ends) {
  const int rank = meeting.group().rank();
  std::optional<Failure> failure;
  const auto keep = [&](const Word& arrived) {
    failure = failure ? failure : arrived.failure;
    for (WireReader reader(arrived.parcel); !reader.at_end();) {
      ends.push_back(reader.value<EdgeEnd>());
    }
  };
  for (int low = 0, high = meeting.group().size(); high - low > 1;) {
    const int half = (high - low) / 2;
    const int middle = low + half;
    const bool lower = rank < middle;
    const auto leaving = std::partition(ends.begin(), ends.end(), [&](const EdgeEnd& end) {
      return (end.owner < middle) == lower;
    });
    WireWriter writer;
    std::for_each(leaving, ends.end(), [&](const EdgeEnd& end) { writer.value(end); });
    ends.erase(leaving, ends.end());

    // The upper half may have one rank too many, which only sends, to the last of the lower half.
    const int odd_rank = middle + half;
    if (rank == odd_rank) {
      meeting.send(middle - 1, {writer.take(), failure});
    } else {
      keep(meeting.trade(lower ? rank + half : rank - half, {writer.take(), failure}));
    }
    if (rank == middle - 1 && odd_rank < high) {
      keep(meeting.receive(odd_rank));
    }
    (lower ? high : low) = middle;
  }
  Word{{}, failure}.take();
}

Ref<const Topology> graph_from_ends(std::vector<EdgeEnd> ends, bool weighted) {
  // Both ends of parallel edges then have them in the same order.
  std::sort(ends.begin(), ends.end(), [](const EdgeEnd& left, const EdgeEnd& right) {
    return std::tie(left.neighbour, left.weight) < std::tie(right.neighbour, right.weight);
  });
  const auto graph = make_ref<DistributedGraph>(weighted);
  for (const EdgeEnd& end : ends) {
    (end.incoming != 0 ? graph->sources : graph->destinations).push_back(end.neighbour);
    if (weighted) {
      (end.incoming != 0 ? graph->source_weights : graph->destination_weights)
          .push_back(end.weight);
    }
  }
  return graph.get();
}

}  // namespace

void calls::dist_graph_create_adjacent(Communicator& parent, int in_degree, const int* sources,
                                       const int* source_weights, int out_degree,
                                       const int* destinations, const int* destination_weights,
                                       const Info* info, int /*reorder*/, MPI_Comm& made) {
  parent.require_intra();
  const bool sources_weighted = source_weights != MPI_UNWEIGHTED;
  const bool destinations_weighted = destination_weights != MPI_UNWEIGHTED;
  if (sources_weighted != destinations_weighted && in_degree > 0 && out_degree > 0) {
    fail(MPI_ERR_ARG, "give MPI_UNWEIGHTED for both kinds of weights, or for neither");
  }
  // The weights of a side with no edges have the say only if the other side has none either.
  const auto graph = make_ref<DistributedGraph>((sources_weighted || in_degree < 1) &&
                                                (destinations_weighted || out_degree < 1) &&
                                                (sources_weighted || destinations_weighted));
  graph->sources = checked_neighbours(parent, sources, in_degree, "sources");
  graph->destinations = checked_neighbours(parent, destinations, out_degree, "destinations");
  graph->source_weights = checked_weights(source_weights, in_degree, "sourceweights");
  graph->destination_weights = checked_weights(destination_weights, out_degree, "destweights");
  made = publish_with_topology(parent, parent.next_id(), parent.size(), graph.get(), info);
}

void calls::dist_graph_create(Communicator& parent, int count, const int* sources,
                              const int* degrees, const int* destinations, const int* weights,
                              const Info* info, int /*reorder*/, MPI_Comm& made) {
  parent.require_intra();
  const std::vector<int> from = checked_neighbours(parent, sources, count, "sources");
  std::int64_t edge_count = 0;
  for (const int degree : checked_list(degrees, count, "degrees")) {
    if (degree < 0) {
      fail(MPI_ERR_ARG, "'degrees' holds the negative degree {}", degree);
    }
    edge_count += degree;
  }
  const std::vector<int> to = checked_neighbours(parent, destinations, edge_count, "destinations");
  std::vector<int> edge_weights = checked_weights(weights, edge_count, "weights");
  edge_weights.resize(edge_count);

  std::vector<EdgeEnd> ends;
  ends.reserve(2 * edge_count);
  for (std::size_t node = 0, edge = 0; node < from.size(); ++node) {
    for (const std::size_t last = edge + degrees[node]; edge < last; ++edge) {
      ends.push_back({from[node], 0, to[edge], edge_weights[edge]});
      ends.push_back({to[edge], 1, from[node], edge_weights[edge]});
    }
  }
  deliver_edge_ends(Meeting(&parent.group(), derive_id(parent.context(), "edges"), {&parent}),
                    ends);
  made = publish_with_topology(parent, parent.next_id_after_exchange(), parent.size(),
                               graph_from_ends(std::move(ends), weights != MPI_UNWEIGHTED), info);
}

void calls::dist_graph_neighbors_count(Communicator& communicator, int& in_degree, int& out_degree,
                                       int& weighted) {
  const DistributedGraph& graph = DistributedGraph::of(communicator);
  in_degree = static_cast<int>(graph.sources.size());
  out_degree = static_cast<int>(graph.destinations.size());
  weighted = graph.weighted ? 1 : 0;
}

void calls::dist_graph_neighbors(Communicator& communicator, int in_room, int* sources,
                                 int* source_weights, int out_room, int* destinations,
                                 int* destination_weights) {
  const DistributedGraph& graph = DistributedGraph::of(communicator);
  copy_list(graph.sources, sources, in_room, "sources");
  copy_list(graph.destinations, destinations, out_room, "destinations");
  copy_weights(graph.source_weights, source_weights, in_room, "sourceweights");
  copy_weights(graph.destination_weights, destination_weights, out_room, "destweights");
}

}  // namespace weft
