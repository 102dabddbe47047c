// Reduce, allreduce, reduce-scatter and the scans.
#include "calls/collective.hpp"
#include "mpi/collective/arguments.hpp"
#include "mpi/collective/perform.hpp"
#include "mpi/operation/operation.hpp"

namespace weft::calls {
namespace {

inline const Datatype& reducible(MPI_Datatype handle, const Operation& operation) {
  const Datatype& type = Datatype::committed_from(handle, "datatype");
  operation.require_reduction(type);
  return type;
}

/// Fills in the sides of a call on a rank that both contributes and gets a result.
inline void set_operands(weft_coll_call& call, const void* sendbuf, void* recvbuf, Count count,
                         const Datatype& type, const Communicator& communicator) {
  call.receive.buffer = checked_block(recvbuf, count, type, "recvbuf");
  if (sendbuf == MPI_IN_PLACE && !communicator.is_inter()) {
    call.in_place = 1;
    call.send.buffer = call.receive.buffer;
  } else {
    call.send.buffer = checked_block(sendbuf, count, type, "sendbuf");
    if (communicator.is_inter()) {
      require_apart(call.send.buffer, call.receive.buffer);
    } else if (is_one_block(call.send.buffer, call.receive.buffer)) {
      call.in_place = 1;
    }
  }
}

/// `items(rank)` is the length of that rank's part of the result.
template <class Items>
void perform_reduce_scatter(const void* sendbuf, void* recvbuf, Items items, MPI_Datatype datatype,
                            const Operation& operation, Communicator& communicator, Form form) {
  const Datatype& type = reducible(datatype, operation);
  Count total = 0;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (items(rank) < 0 || __builtin_add_overflow(total, items(rank), &total)) {
      fail(MPI_ERR_COUNT, "the count for rank {} is {}, which is negative or too large", rank,
           items(rank));
    }
  }
  const bool in_place = sendbuf == MPI_IN_PLACE && !communicator.is_inter();
  const weft_buffer whole = in_place ? checked_block(recvbuf, total, type, "recvbuf")
                                     : checked_block(sendbuf, total, type, "sendbuf");
  const weft_buffer result = checked_block(recvbuf, items(communicator.rank()), type, "recvbuf");
  if (!in_place) {
    require_apart(whole, result);
  }

  BlockList blocks(communicator.size());
  auto address = reinterpret_cast<std::intptr_t>(whole.base);
  for (int rank = 0; rank < communicator.size(); ++rank) {
    blocks[rank] = {reinterpret_cast<void*>(address), items(rank), &type};
    address += items(rank) * type.extent;
  }
  weft_coll_call call = call_of(WEFT_COLL_REDUCE_SCATTER, 0, &operation);
  call.in_place = in_place ? 1 : 0;
  call.send.blocks = blocks.data();
  call.receive.buffer = result;
  perform(communicator, call, form);
}

void perform_scan(weft_coll_kind kind, const void* sendbuf, void* recvbuf, Count count,
                  MPI_Datatype datatype, const Operation& operation, Communicator& communicator,
                  Form form) {
  communicator.require_intra();
  const Datatype& type = reducible(datatype, operation);
  weft_coll_call call = call_of(kind, 0, &operation);
  if (kind == WEFT_COLL_EXSCAN && communicator.rank() == 0 && sendbuf != MPI_IN_PLACE &&
      recvbuf != sendbuf) {
    call.send.buffer = checked_block(sendbuf, count, type, "sendbuf");
  } else {
    set_operands(call, sendbuf, recvbuf, count, type, communicator);
  }
  perform(communicator, call, form);
}

}  // namespace

void reduce(const void* sendbuf, void* recvbuf, Count count, MPI_Datatype datatype, MPI_Op op,
            int root, Communicator& communicator, Form form) {
  const Role role = role_in(communicator, root);
  weft_coll_call call = call_of(WEFT_COLL_REDUCE, role.root);
  if (role.member || role.at_root) {
    const Operation& operation = Operation::from(op);
    const Datatype& type = reducible(datatype, operation);
    call.operation = &operation;
    if (!role.at_root) {
      call.send.buffer = checked_block(sendbuf, count, type, "sendbuf");
    } else if (!role.member) {
      call.receive.buffer = checked_block(recvbuf, count, type, "recvbuf");
    } else {
      set_operands(call, sendbuf, recvbuf, count, type, communicator);
    }
  }
  perform(communicator, call, form);
}

void allreduce(const void* sendbuf, void* recvbuf, Count count, MPI_Datatype datatype,
               Operation& operation, Communicator& communicator, Form form) {
  weft_coll_call call = call_of(WEFT_COLL_ALLREDUCE, 0, &operation);
  set_operands(call, sendbuf, recvbuf, count, reducible(datatype, operation), communicator);
  perform(communicator, call, form);
}

void reduce_scatter_block(const void* sendbuf, void* recvbuf, Count recvcount,
                          MPI_Datatype datatype, Operation& operation, Communicator& communicator,
                          Form form) {
  perform_reduce_scatter(
      sendbuf, recvbuf, [recvcount](int) { return recvcount; }, datatype, operation, communicator,
      form);
}

void reduce_scatter(const void* sendbuf, void* recvbuf, CountArray recvcounts,
                    MPI_Datatype datatype, Operation& operation, Communicator& communicator,
                    Form form) {
  if (recvcounts.null()) {
    fail(MPI_ERR_ARG, "recvcounts is NULL, but needs {} entries", communicator.size());
  }
  perform_reduce_scatter(
      sendbuf, recvbuf, [recvcounts](int rank) { return recvcounts[rank]; }, datatype, operation,
      communicator, form);
}

void scan(const void* sendbuf, void* recvbuf, Count count, MPI_Datatype datatype,
          Operation& operation, Communicator& communicator, Form form) {
  perform_scan(WEFT_COLL_SCAN, sendbuf, recvbuf, count, datatype, operation, communicator, form);
}

void exscan(const void* sendbuf, void* recvbuf, Count count, MPI_Datatype datatype,
            Operation& operation, Communicator& communicator, Form form) {
  perform_scan(WEFT_COLL_EXSCAN, sendbuf, recvbuf, count, datatype, operation, communicator, form);
}

}  // namespace weft::calls
