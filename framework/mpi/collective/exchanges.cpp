// The collectives in which every rank hears from every other: barrier, allgather and alltoall.
#include "calls/collective.hpp"
#include "mpi/collective/arguments.hpp"
#include "mpi/collective/perform.hpp"

namespace weft::calls {
namespace {

/// Components size every rank's block by this rank's, so its two descriptions must agree.
void require_equal_sizes(const weft_buffer& send, const weft_buffer& receive) {
  const Count sent = Buffer(send).size();
  const Count expected = Buffer(receive).size();
  if (sent != expected) [[unlikely]] {
    fail(
        sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
        "this rank sends blocks of {} bytes, but expects {} from itself; a count is for one rank's "
        "block, not for the whole buffer",
        sent, expected);
  }
}

void perform_exchange(weft_coll_kind kind, SideArguments send, SideArguments receive,
                      Communicator& communicator, Form form) {
  const bool personal = kind == WEFT_COLL_ALLTOALL || kind == WEFT_COLL_ALLTOALLV;
  const int ranks = communicator.peer_count();
  weft_coll_call call = call_of(kind);
  receive.describe_blocks(call.receive, ranks);
  if (communicator.is_inter()) {
    send.describe_blocks(call.send, ranks);
    return perform(communicator, call, form);
  }
  const weft_buffer from_self = weft_coll_block(&call.receive, communicator.rank());
  if (send.in_place()) {
    call.in_place = 1;
    call.send = personal ? call.receive : weft_coll_side{from_self};
  } else {
    send.describe_blocks(call.send, ranks);
    const weft_buffer to_self = weft_coll_block(&call.send, personal ? communicator.rank() : 0);
    if (personal) {
      require_apart(to_self, from_self);
    } else if (is_one_block(to_self, from_self)) {
      call.in_place = 1;
    }
    if (kind != WEFT_COLL_ALLTOALLV) {
      require_equal_sizes(to_self, from_self);
    }
  }
  perform(communicator, call, form);
}

}  // namespace

void barrier(Communicator& communicator, Form form) {
  static constexpr weft_coll_call call{.kind = WEFT_COLL_BARRIER};
  perform(communicator, call, form);
}

void allgather(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
               Count recvcount, MPI_Datatype recvtype, Communicator& communicator, Form form) {
  perform_exchange(WEFT_COLL_ALLGATHER, {"sendbuf", sendbuf, sendcount, sendtype},
                   {"recvbuf", recvbuf, recvcount, recvtype}, communicator, form);
}

void allgatherv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
                CountArray recvcounts, CountArray displs, MPI_Datatype recvtype,
                Communicator& communicator, Form form) {
  perform_exchange(WEFT_COLL_ALLGATHERV, {"sendbuf", sendbuf, sendcount, sendtype},
                   {"recvbuf", recvbuf, recvcounts, displs, recvtype}, communicator, form);
}

void alltoall(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
              Count recvcount, MPI_Datatype recvtype, Communicator& communicator, Form form) {
  perform_exchange(WEFT_COLL_ALLTOALL, {"sendbuf", sendbuf, sendcount, sendtype},
                   {"recvbuf", recvbuf, recvcount, recvtype}, communicator, form);
}

void alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
               MPI_Datatype sendtype, void* recvbuf, CountArray recvcounts, CountArray rdispls,
               MPI_Datatype recvtype, Communicator& communicator, Form form) {
  perform_exchange(WEFT_COLL_ALLTOALLV, {"sendbuf", sendbuf, sendcounts, sdispls, sendtype},
                   {"recvbuf", recvbuf, recvcounts, rdispls, recvtype}, communicator, form);
}

void alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
               const MPI_Datatype* sendtypes, void* recvbuf, CountArray recvcounts,
               CountArray rdispls, const MPI_Datatype* recvtypes, Communicator& communicator,
               Form form) {
  perform_exchange(WEFT_COLL_ALLTOALLV, {"sendbuf", sendbuf, sendcounts, sdispls, sendtypes},
                   {"recvbuf", recvbuf, recvcounts, rdispls, recvtypes}, communicator, form);
}

}  // namespace weft::calls
