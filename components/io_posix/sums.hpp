// Reducing numbers over a file's ranks, and sharing a failure in the same collective.
#pragma once

#include <weft/coll.h>

#include <exception>
#include <span>
#include <weft/agreement.hpp>

namespace weft::posix {

/// Collective. Replaces each number with its reduction over all ranks.
inline void reduce_among_all(weft_communicator* communicator, weft_operation_id operation,
                             std::span<std::int64_t> numbers) {
  // How far MPI_INT64_T lies beyond MPI_DATATYPE_NULL in the standard's ABI.
  constexpr int int64_id = 0x58;
  const weft_coll_side side{
      {numbers.data(), std::ssize(numbers), host->data->predefined_type(int64_id)}};
  const weft_coll_call call{.kind = WEFT_COLL_ALLREDUCE,
                            .in_place = 1,
                            .send = side,
                            .receive = side,
                            .operation = host->data->predefined_operation(operation)};
  check(host->communicators->run(communicator, &call, sizeof call));
}

/// Collective. As `fail_together`, and otherwise replaces the numbers, which `step` may set, with
/// their sums. The last one is left to this function.
template <class Step>
void sum_or_fail_together(weft_communicator* communicator, std::span<std::int64_t> numbers,
                          Step step) {
  std::exception_ptr failure;
  try {
    step();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  numbers.back() = failure ? 1 : 0;
  reduce_among_all(communicator, WEFT_OP_SUM, numbers);
  if (numbers.back() != 0) {
    fail_together(communicator, [&] {
      if (failure) {
        std::rethrow_exception(failure);
      }
    });
  }
}

}  // namespace weft::posix
