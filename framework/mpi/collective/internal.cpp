// The core's own collectives, which go the way of the application's.
#include "mpi/collective/internal.hpp"

#include "mpi/collective/selection.hpp"
#include "mpi/datatype/datatype.hpp"
#include "mpi/operation/operation.hpp"
#include "mpi/profile/notes.hpp"
#include "runtime/progress/set_up.hpp"

namespace weft {
namespace {

weft_coll_side bytes_at(const void* base, std::size_t size) {
  return {{const_cast<void*>(base), static_cast<Count>(size), &Datatype::byte()}};
}

void run_for_core(Communicator& communicator, const weft_coll_call& call) {
  if (profiling) [[unlikely]] {
    note_party(communicator);
  }
  Selection::run(communicator, call);
}

}  // namespace

void barrier(Communicator& communicator) {
  run_for_core(communicator, {.kind = WEFT_COLL_BARRIER});
}

void broadcast(Communicator& communicator, std::span<std::byte> data, int root) {
  const weft_coll_side side = bytes_at(data.data(), data.size());
  run_for_core(communicator,
               {.kind = WEFT_COLL_BROADCAST, .root = root, .send = side, .receive = side});
}

void allgather(Communicator& communicator, std::span<const std::byte> mine, void* all) {
  run_for_core(communicator, {.kind = WEFT_COLL_ALLGATHER,
                              .send = bytes_at(mine.data(), mine.size()),
                              .receive = bytes_at(all, mine.size())});
}

void maximise(Communicator& communicator, std::span<int> values) {
  const weft_coll_side side{{values.data(), std::ssize(values), &Datatype::from(MPI_INT)}};
  run_for_core(communicator, {.kind = WEFT_COLL_ALLREDUCE,
                              .in_place = 1,
                              .send = side,
                              .receive = side,
                              .operation = Operation::with_id(WEFT_OP_MAX)});
}

Ref<Communicator> duplicate_for_components(Communicator& parent) {
  // A rank that fails here can tell nobody, but it has not taken its turn, and may try again.
  load_candidates("coll");
  return parent.private_duplicate();
}

}  // namespace weft
