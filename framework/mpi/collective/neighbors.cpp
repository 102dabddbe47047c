// The neighbourhood collectives, each of which becomes a list of transfers.
#include "calls/collective.hpp"
#include "mpi/collective/arguments.hpp"
#include "mpi/collective/perform.hpp"

namespace weft::calls {
namespace {

/// Whether all neighbours are sent the same block, or each its own.
enum class Sent : std::uint8_t { same, personal };

void perform_with_neighbors(Sent sent, SideArguments send, SideArguments receive,
                            Communicator& communicator, Form form) {
  const Topology& topology = Topology::of(communicator);
  const auto sources = static_cast<int>(topology.sources.size());
  const auto destinations = static_cast<int>(topology.destinations.size());
  // A rank with no neighbours on one side needs no buffer there.
  weft_coll_side in{};
  weft_coll_side out{};
  if (sources > 0) {
    receive.describe_blocks(in, sources);
  }
  if (destinations > 0) {
    send.describe_blocks(out, destinations);
  }

  ShortVector<weft_coll_edge, 16> edges;
  for (int turn = 0; turn < sources; ++turn) {
    const auto index = static_cast<int>(topology.nth_source(turn));
    if (const int rank = topology.sources[index]; rank != MPI_PROC_NULL) {
      edges.push_back({weft_coll_block(&in, index), rank, 1});
    }
  }
  for (int index = 0; index < destinations; ++index) {
    if (const int rank = topology.destinations[index]; rank != MPI_PROC_NULL) {
      edges.push_back({weft_coll_block(&out, sent == Sent::personal ? index : 0), rank, 0});
    }
  }
  weft_coll_call call = call_of(WEFT_COLL_NEIGHBORS);
  call.edge_count = static_cast<int>(edges.size());
  call.edges = edges.data();
  perform(communicator, call, form);
}

}  // namespace

void neighbor_allgather(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
                        Count recvcount, MPI_Datatype recvtype, Communicator& communicator,
                        Form form) {
  perform_with_neighbors(Sent::same, {"sendbuf", sendbuf, sendcount, sendtype},
                         {"recvbuf", recvbuf, recvcount, recvtype}, communicator, form);
}

void neighbor_allgatherv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
                         CountArray recvcounts, CountArray displs, MPI_Datatype recvtype,
                         Communicator& communicator, Form form) {
  perform_with_neighbors(Sent::same, {"sendbuf", sendbuf, sendcount, sendtype},
                         {"recvbuf", recvbuf, recvcounts, displs, recvtype}, communicator, form);
}

void neighbor_alltoall(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
                       Count recvcount, MPI_Datatype recvtype, Communicator& communicator,
                       Form form) {
  perform_with_neighbors(Sent::personal, {"sendbuf", sendbuf, sendcount, sendtype},
                         {"recvbuf", recvbuf, recvcount, recvtype}, communicator, form);
}

void neighbor_alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                        MPI_Datatype sendtype, void* recvbuf, CountArray recvcounts,
                        CountArray rdispls, MPI_Datatype recvtype, Communicator& communicator,
                        Form form) {
  perform_with_neighbors(Sent::personal, {"sendbuf", sendbuf, sendcounts, sdispls, sendtype},
                         {"recvbuf", recvbuf, recvcounts, rdispls, recvtype}, communicator, form);
}

void neighbor_alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                        const MPI_Datatype* sendtypes, void* recvbuf, CountArray recvcounts,
                        CountArray rdispls, const MPI_Datatype* recvtypes,
                        Communicator& communicator, Form form) {
  perform_with_neighbors(Sent::personal, {"sendbuf", sendbuf, sendcounts, sdispls, sendtypes},
                         {"recvbuf", recvbuf, recvcounts, rdispls, recvtypes}, communicator, form);
}

}  // namespace weft::calls
