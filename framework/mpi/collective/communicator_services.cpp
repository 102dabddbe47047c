// Each communicator service is a call of the core's own function, with its errors caught.
#include "mpi/collective/communicator_services.hpp"

#include <algorithm>
#include <cstring>
#include <weft/plugin.hpp>

#include "mpi/collective/arguments.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/collective/selection.hpp"
#include "mpi/collective/started_call.hpp"
#include "mpi/communicator/levels.hpp"
#include "runtime/launcher/locality.hpp"

namespace weft {
namespace {

std::span<std::byte> bytes_of_run(weft_run run) {
  return {static_cast<std::byte*>(run.base), run.size};
}

/// The caller's structure may be shorter than ours.
weft_coll_call whole_call(const weft_coll_call* given, std::size_t size) {
  weft_coll_call call = call_of(given->kind);
  std::memcpy(&call, given, std::min(size, sizeof call));
  return call;
}

const Locality& locality_of(const weft_communicator* plain) {
  return *or_fatal([&] { return &Communicator::of(plain).group().locality(); });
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
          return guarded([&]() -> weft_status {
            // Most communicators are declined, so that is no exception.
            if (const char* objection = Levels::objection_to(Communicator::of(plain))) {
              return host->report->fail(WEFT_DECLINED, objection);
            }
            const Levels& levels = Levels::of(Communicator::of(plain));
            for (Communicator* level : {&levels.node(), levels.leaders()}) {
              if (level != nullptr) {
                Selection::report_as(*level, Communicator::of(plain));
              }
            }
            *node = &levels.node();
            *leaders = levels.leaders();
            return WEFT_OK;
          });
        },
    .ranks_in_levels =
        [](const weft_communicator* plain, int rank, int* node, int* on_node) {
          const Locality::Position position = locality_of(plain).position_of(rank);
          *node = position.node;
          *on_node = position.on_node;
        },
    .run =
        [](weft_communicator* plain, const weft_coll_call* call, std::size_t size) {
          return guarded([&] { Selection::run(Communicator::of(plain), whole_call(call, size)); });
        },
    .nodes = [](const weft_communicator* plain) { return locality_of(plain).nodes(); },
    .ranks_on_node = [](const weft_communicator* plain,
                        int node) { return locality_of(plain).ranks_on(node); },
    .rank_at =
        [](const weft_communicator* plain, int node, int on_node) {
          return locality_of(plain).rank_at({node, on_node});
        },
    .nodes_are_consecutive =
        [](const weft_communicator* plain) { return locality_of(plain).consecutive() ? 1 : 0; },
    .start =
        [](weft_communicator* plain, const weft_coll_call* call, std::size_t size,
           weft_completion* completion) {
          return guarded([&] {
            return start_components_call(Communicator::of(plain), whole_call(call, size),
                                         completion);
          });
        },
    .interruption =
        [](const weft_communicator* plain) {
          const Failure* failure = Communicator::of(plain).interruption(ContextUse::components);
          return failure != nullptr
                     ? host->report->fail(failure->error_class, failure->reason.c_str())
                     : WEFT_OK;
        },
    .rank_of =
        [](const weft_communicator* plain, const weft_peer* peer) {
          const int rank = or_fatal([&] {
            return Communicator::of(plain).peer_group().rank_of(
                static_cast<const Peer*>(peer)->name());
          });
          return rank != MPI_UNDEFINED ? rank : -1;
        },
};

}  // namespace weft
