// Broadcast, gather and scatter.
#include "calls/collective.hpp"
#include "mpi/collective/arguments.hpp"
#include "mpi/collective/perform.hpp"

namespace weft::calls {
namespace {

/// A gather or a scatter. `all` is the root's buffer, and `own` each rank's block of it.
void perform_rooted(weft_coll_kind kind, SideArguments all, const SideArguments& own, int root,
                    Communicator& communicator, Form form) {
  const Role role = role_in(communicator, root);
  weft_coll_call call = call_of(kind, role.root);
  const bool gathering = kind == WEFT_COLL_GATHER || kind == WEFT_COLL_GATHERV;
  weft_coll_side& whole = gathering ? call.receive : call.send;
  weft_coll_side& part = gathering ? call.send : call.receive;
  if (role.at_root) {
    all.describe_blocks(whole, communicator.peer_count());
  }
  if (role.member && role.at_root && own.in_place()) {
    call.in_place = 1;
    part.buffer = weft_coll_block(&whole, root);
  } else if (role.member) {
    own.describe_only_block(part);
    if (role.at_root && is_one_block(part.buffer, weft_coll_block(&whole, root))) {
      call.in_place = 1;
    }
  }
  perform(communicator, call, form);
}

}  // namespace

void bcast(void* buffer, Count count, MPI_Datatype datatype, int root, Communicator& communicator,
           Form form) {
  const Role role = role_in(communicator, root);
  weft_coll_call call = call_of(WEFT_COLL_BROADCAST, role.root);
  if (role.member || role.at_root) {
    const Datatype& type = Datatype::committed_from(datatype, "buffer");
    call.send.buffer = checked_block(buffer, count, type, "buffer");
    call.receive.buffer = {buffer, count, &type};
  }
  perform(communicator, call, form);
}

void gather(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
            Count recvcount, MPI_Datatype recvtype, int root, Communicator& communicator,
            Form form) {
  perform_rooted(WEFT_COLL_GATHER, {"recvbuf", recvbuf, recvcount, recvtype},
                 {"sendbuf", sendbuf, sendcount, sendtype}, root, communicator, form);
}

void gatherv(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
             CountArray recvcounts, CountArray displs, MPI_Datatype recvtype, int root,
             Communicator& communicator, Form form) {
  perform_rooted(WEFT_COLL_GATHERV, {"recvbuf", recvbuf, recvcounts, displs, recvtype},
                 {"sendbuf", sendbuf, sendcount, sendtype}, root, communicator, form);
}

void scatter(const void* sendbuf, Count sendcount, MPI_Datatype sendtype, void* recvbuf,
             Count recvcount, MPI_Datatype recvtype, int root, Communicator& communicator,
             Form form) {
  perform_rooted(WEFT_COLL_SCATTER, {"sendbuf", sendbuf, sendcount, sendtype},
                 {"recvbuf", recvbuf, recvcount, recvtype}, root, communicator, form);
}

void scatterv(const void* sendbuf, CountArray sendcounts, CountArray displs, MPI_Datatype sendtype,
              void* recvbuf, Count recvcount, MPI_Datatype recvtype, int root,
              Communicator& communicator, Form form) {
  perform_rooted(WEFT_COLL_SCATTERV, {"sendbuf", sendbuf, sendcounts, displs, sendtype},
                 {"recvbuf", recvbuf, recvcount, recvtype}, root, communicator, form);
}

}  // namespace weft::calls
