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

std::shared_ptr<Watch> watch_for(const Communicator& communicator, const weft_coll_call& call) {
  auto watch = std::make_shared<Watch>();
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
