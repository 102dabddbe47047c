// Graph topologies, of which every rank holds the whole. All the calls are local.
#include "calls/topology.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/topology/lists.hpp"
#include "mpi/topology/publish.hpp"

namespace weft {
namespace {

class Graph : public Topology {
 public:
  /// Throws unless the arguments describe a graph that fits the communicator.
  Graph(const Communicator& communicator, int nodes, const int* index, const int* all_edges)
      : Topology(MPI_GRAPH) {
    communicator.require_intra();
    if (nodes > communicator.size()) {
      fail(MPI_ERR_ARG, "the graph has {} nodes, and the communicator only {} ranks", nodes,
           communicator.size());
    }
    int edge_count = 0;
    for (const int end : checked_list(index, nodes, "index")) {
      if (end < edge_count) {
        fail(MPI_ERR_ARG, "index[{}] is {}, but must count the edges of all the nodes so far",
             ends.size(), end);
      }
      ends.push_back(end);
      edge_count = end;
    }
    for (const int edge : checked_list(all_edges, edge_count, "edges")) {
      if (edge < 0 || edge >= nodes) {
        fail(MPI_ERR_ARG, "edges[{}] is {}, but the graph has {} nodes", edges.size(), edge, nodes);
      }
      edges.push_back(edge);
    }
    if (communicator.rank() < nodes) {
      const std::span<const int> own = neighbours(communicator.rank());
      sources.assign(own.begin(), own.end());
      destinations = sources;
    }
  }

  static const Graph& of(const Communicator& communicator) {
    return static_cast<const Graph&>(Topology::of(communicator, MPI_GRAPH));
  }

  std::span<const int> neighbours(int rank) const {
    return std::span(edges).first(ends[rank]).subspan(rank == 0 ? 0 : ends[rank - 1]);
  }

  /// Where each node's edges end.
  std::vector<int> ends;
  std::vector<int> edges;
};

}  // namespace

void calls::graph_create(Communicator& parent, int nodes, const int* index, const int* edges,
                         int /*reorder*/, MPI_Comm& made) {
  made = publish_with_topology(parent, parent.next_id(), nodes,
                               new Graph(parent, nodes, index, edges));
}

void calls::graph_map(Communicator& communicator, int nodes, const int* index, const int* edges,
                      int& rank) {
  const Graph checked(communicator, nodes, index, edges);
  rank = communicator.rank() < nodes ? communicator.rank() : MPI_UNDEFINED;
}

void calls::graphdims_get(Communicator& communicator, int& nodes, int& edges) {
  const Graph& graph = Graph::of(communicator);
  nodes = static_cast<int>(graph.ends.size());
  edges = static_cast<int>(graph.edges.size());
}

void calls::graph_get(Communicator& communicator, int index_room, int edge_room, int* index,
                      int* edges) {
  const Graph& graph = Graph::of(communicator);
  copy_list(graph.ends, index, index_room, "index");
  copy_list(graph.edges, edges, edge_room, "edges");
}

void calls::graph_neighbors_count(Communicator& communicator, int rank, int& count) {
  count = static_cast<int>(Graph::of(communicator).neighbours(rank).size());
}

void calls::graph_neighbors(Communicator& communicator, int rank, int room, int* neighbours) {
  copy_list(Graph::of(communicator).neighbours(rank), neighbours, room, "neighbors");
}

}  // namespace weft
