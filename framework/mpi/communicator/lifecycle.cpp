// The predefined communicators, and the communicator services that components are handed.
#include "mpi/communicator/lifecycle.hpp"

#include <weft/services/communicators.h>

#include <weft/plugin.hpp>

#include "mca/services.hpp"
#include "mpi/collective/internal.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/identifier.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/topology.hpp"

namespace weft {
namespace {

std::span<std::byte> bytes_of_run(weft_run run) {
  return {static_cast<std::byte*>(run.base), run.size};
}

constexpr weft_communicator_services communicator_services{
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
};

void make_predefined(MPI_Comm handle, const char* name, Ref<Group> group) {
  const Context id = derive_id(derive_id(0, name), group->name(0));
  const auto communicator = make_ref<Communicator>(id, std::move(group));
  communicator->name = name;
  communicator->error_handler = &ErrorHandler::initial();
  predefine(handle, communicator);
}

}  // namespace

Communicator& Communicator::world() {
  return from(MPI_COMM_WORLD);
}

Communicator& Communicator::self() {
  return from(MPI_COMM_SELF);
}

void start_communicators() {
  host_services().communicators = &communicator_services;
  start_groups();
  make_predefined(MPI_COMM_WORLD, "MPI_COMM_WORLD", &Group::world());
  make_predefined(MPI_COMM_SELF, "MPI_COMM_SELF", make_ref<Group>(std::span(&job().self, 1)));
}

void free_self_attributes() {
  Communicator::self().attributes.clear(MPI_COMM_SELF);
  Communicator::world().attributes.clear(MPI_COMM_WORLD);
}

void reset_predefined_handlers() {
  Communicator::self().error_handler = &ErrorHandler::initial();
  Communicator::world().error_handler = &ErrorHandler::initial();
}

void stop_communicators() {
  for (const MPI_Comm handle : communicator_handles.live()) {
    Communicator::from(handle).withdraw();
  }
  Communicator::world().withdraw();
  Communicator::self().withdraw();
  stop_groups();
  forget_hardware();
}

}  // namespace weft
