// Which blocks each kind of collective reads, and which it writes.
#include "mpi/collective/watched_call.hpp"

namespace weft {
namespace {

constexpr std::uint64_t gathering_kinds =
    WEFT_COLL_BIT(WEFT_COLL_GATHER) | WEFT_COLL_BIT(WEFT_COLL_GATHERV) |
    WEFT_COLL_BIT(WEFT_COLL_ALLGATHER) | WEFT_COLL_BIT(WEFT_COLL_ALLGATHERV);
constexpr std::uint64_t scattering_kinds =
    WEFT_COLL_BIT(WEFT_COLL_SCATTER) | WEFT_COLL_BIT(WEFT_COLL_SCATTERV);
constexpr std::uint64_t personal_kinds =
    WEFT_COLL_BIT(WEFT_COLL_ALLTOALL) | WEFT_COLL_BIT(WEFT_COLL_ALLTOALLV);

bool is_one_of(const weft_coll_call& call, std::uint64_t kinds) {
  return (WEFT_COLL_BIT(call.kind) & kinds) != 0;
}

void add_block(Watch& watch, const weft_coll_side& side, int index, Watch::Role role) {
  if (side.blocks == nullptr && side.buffer.type == nullptr) {
    return;
  }
  if (const weft_buffer block = weft_coll_block(&side, index); block.count != 0) {
    watch.add(Buffer(block), role);
  }
}

/// Whether each element of this rank's result depends on the same element of its input, whatever
/// the others give. An AND or an OR may mask it, and a function of the program's may ignore it.
bool result_follows_input(const Communicator& communicator, const weft_coll_call& call) {
  if (communicator.is_inter() ||
      !(call.kind == WEFT_COLL_ALLREDUCE || call.kind == WEFT_COLL_SCAN ||
        (call.kind == WEFT_COLL_REDUCE && is_root(communicator, call)))) {
    return false;
  }
  const auto operation = call.operation->id;
  return operation == WEFT_OP_SUM || operation == WEFT_OP_PROD || operation == WEFT_OP_MIN ||
         operation == WEFT_OP_MAX;
}

/// When the watch is destroyed, the bits that were uninitialised in the input become so in the
/// result. A copy carries their state to the result's place, where the veil takes it up.
std::shared_ptr<Watch> new_reduction_watch(const weft_coll_call& call) {
  struct Veiled {
    Veil result;
    Watch watch;
  };
  const auto veiled = std::make_shared<Veiled>();
  const Buffer input(call.send.buffer);
  const Buffer result(call.receive.buffer);
  if (is_addressable(input) && is_addressable(result)) {
    if (call.in_place == 0) {
      copy(input, result);
    }
    cover(veiled->result, result);
  }
  return {veiled, &veiled->watch};
}

}  // namespace

int blocks_read(const Communicator& communicator, const weft_coll_call& call) {
  if (call.kind == WEFT_COLL_BROADCAST) {
    return is_root(communicator, call) ? 1 : 0;
  }
  if (call.kind == WEFT_COLL_REDUCE_SCATTER) {
    return communicator.size();
  }
  return is_one_of(call, scattering_kinds | personal_kinds) ? communicator.peer_count() : 1;
}

int blocks_written(const Communicator& communicator, const weft_coll_call& call) {
  if ((call.kind == WEFT_COLL_BROADCAST && is_root(communicator, call)) ||
      (call.kind == WEFT_COLL_EXSCAN && communicator.rank() == 0) ||
      (is_one_of(call, scattering_kinds) && call.in_place != 0)) {
    return 0;
  }
  return is_one_of(call, gathering_kinds | personal_kinds) ? communicator.peer_count() : 1;
}

std::shared_ptr<Watch> watch_for(const Communicator& communicator, const weft_coll_call& call,
                                 Form form) {
  auto watch = tracks_definedness() && form.mode != Form::persistent &&
                       result_follows_input(communicator, call)
                   ? new_reduction_watch(call)
                   : std::make_shared<Watch>();
  for (int index = 0; index < blocks_read(communicator, call); ++index) {
    add_block(*watch, call.send, index, Watch::Role::shared);
  }
  const bool keeps_own_block = call.in_place != 0 && is_one_of(call, gathering_kinds);
  for (int index = 0; index < blocks_written(communicator, call); ++index) {
    if (!keeps_own_block || index != communicator.rank()) {
      add_block(*watch, call.receive, index, Watch::Role::written);
    }
  }
  for (const weft_coll_edge& edge : std::span(call.edges, call.edge_count)) {
    watch->add(Buffer(edge.buffer),
               edge.incoming != 0 ? Watch::Role::written : Watch::Role::shared);
  }
  return watch;
}

}  // namespace weft
