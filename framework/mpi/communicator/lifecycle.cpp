// The predefined communicators.
#include "mpi/communicator/lifecycle.hpp"

#include "mpi/agreement/bulletins.hpp"
#include "mpi/agreement/council.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/communicator/link.hpp"
#include "mpi/group/identifier.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/launcher/topology.hpp"

namespace weft {
namespace {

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
  start_groups();
  start_letters(Link::reaches);
  start_councils();
  start_bulletins();
  make_predefined(MPI_COMM_WORLD, "MPI_COMM_WORLD", &Group::world());
  make_predefined(MPI_COMM_SELF, "MPI_COMM_SELF",
                  make_ref<Group>(Members(ProcessRange::of(job().self))));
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
  hush_letters(std::nullopt);
  for (const MPI_Comm handle : communicator_handles.live()) {
    Communicator::from(handle).withdraw();
  }
  Communicator::world().withdraw();
  Communicator::self().withdraw();
  stop_groups();
  forget_hardware();
}

}  // namespace weft
