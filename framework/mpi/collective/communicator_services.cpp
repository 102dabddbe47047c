// Each communicator service is a call of the core's own function, with its errors caught.
#include "mpi/collective/communicator_services.hpp"

#include <algorithm>
#include <cstring>
#include <weft/plugin.hpp>

#include "mpi/collective/internal.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/communicator/levels.hpp"

namespace weft {
namespace {

std::span<std::byte> bytes_of_run(weft_run run) {
  return {static_cast<std::byte*>(run.base), run.size};
}

/// The caller's structure may be shorter than ours.
void run_components_call(Communicator& communicator, const weft_coll_call* given,
                         std::size_t size) {
  weft_coll_call call{};
  std::memcpy(&call, given, std::min(size, sizeof call));
  Selection::run(communicator, call);
}

}  // namespace

const weft_communicator_services communicator_services{
    .size = sizeof(weft_communicator_services),
    .rank = [](const weft_communicator* plain) { return Communicator::of(plain).rank(); },
    .ranks = [](const weft_communicator* plain) { return Communicator::of(plain).size(); },
    .remote_ranks =
        [](const weft_communicator* plain) {
          const Communicator& communicator = Communicator::of(plain);
          return communicator.is_inter() ? communicator.peer_count() : 0;
        },
    .peer = [](const weft_communicator* plain, int rank) -> weft_peer* {
      return or_fatal([&] { return &Communicator::of(plain).peer(rank); });
    },
    .barrier =
        [](weft_communicator* plain) { return guarded([&] { barrier(Communicator::of(plain)); }); },
    .broadcast =
        [](weft_communicator* plain, weft_run data, int root) {
          return guarded([&] { broadcast(Communicator::of(plain), bytes_of_run(data), root); });
        },
    .allgather =
        [](weft_communicator* plain, weft_run mine, void* all) {
          return guarded([&] { allgather(Communicator::of(plain), bytes_of_run(mine), all); });
        },
    .local_side =
        [](weft_communicator* plain, weft_communicator** local) {
          return guarded([&] { *local = &Communicator::of(plain).local_side(); });
        },
    .levels =
        [](weft_communicator* plain, weft_communicator** node, weft_communicator** leaders) {
          return guarded([&] {
            const Levels& levels = Levels::of(Communicator::of(plain));
            *node = &levels.node();
            *leaders = levels.leaders();
          });
        },
    .ranks_in_levels =
        [](weft_communicator* plain, int rank, int* leader, int* on_node) {
          const Levels::Position position =
              or_fatal([&] { return Levels::of(Communicator::of(plain)).position_of(rank); });
          *leader = position.node;
          *on_node = position.rank_in_node;
        },
    .run =
        [](weft_communicator* plain, const weft_coll_call* call, std::size_t size) {
          return guarded([&] { run_components_call(Communicator::of(plain), call, size); });
        },
};

}  // namespace weft
