// The MPI calls on operations.
#include "calls/operation.hpp"
#include "data/checked_memory.hpp"
#include "mpi/operation/operation.hpp"

namespace weft::calls {
namespace {

MPI_Op create_operation(MPI_User_function* function, MPI_User_function_c* large_function,
                        int commute) {
  if (function == nullptr && large_function == nullptr) {
    fail(MPI_ERR_ARG, "user_fn is a null pointer");
  }
  return publish(make_ref<Operation>(function, large_function, commute != 0));
}

}  // namespace

void op_create(MPI_User_function* user_fn, int commute, MPI_Op& op) {
  op = create_operation(user_fn, nullptr, commute);
}

void op_create(MPI_User_function_c* user_fn, int commute, MPI_Op& op) {
  op = create_operation(nullptr, user_fn, commute);
}

void op_free(MPI_Op& op) {
  const Operation& operation = Operation::from(op);
  if (operation.user_defined == 0) {
    fail(MPI_ERR_OP, "a predefined operation cannot be freed");
  }
  operation_handles.remove(std::exchange(op, MPI_OP_NULL));
  operation.release();
}

void op_commutative(Operation& op, int& commute) {
  commute = op.commutative;
}

void reduce_local(const void* inbuf, void* inoutbuf, Count count, Datatype& datatype,
                  Operation& op) {
  op.require_reduction(datatype);
  const Buffer from = checked_buffer(inbuf, count, datatype, "inbuf");
  const Buffer to = checked_buffer(inoutbuf, count, datatype, "inoutbuf");
  if (inbuf == inoutbuf && to.size() != 0) {
    fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");
  }
  show_to_checker(from, Touch::read);
  show_to_checker(to, Touch::write);
  op.reduce_openly(from, to);
}

}  // namespace weft::calls
