// Dropping the probed messages of revoked communicators, by receiving them into no room.
#include "mpi/point_to_point/probed_message.hpp"

#include "mpi/point_to_point/operations.hpp"
#include "runtime/peers/failure_watches.hpp"

namespace weft {
namespace {

void drop_probed(ProbedMessage& probed) {
  const Message::Pointer message = std::move(probed.message);
  message->signature.reset();
  auto receive = std::make_unique<ProgramReceive>(
      message->envelope(), Buffer(nullptr, 0, Datatype::byte()), *probed.communicator);
  receive->activate();
  receive->accept(*message);
  if (receive->active()) {
    receive.release()->detach(&unheeded);
  }
}

void drop_revoked_probes(weft_failure_watch* /*self*/) {
  or_fatal([] {
    for (MPI_Message handle : message_handles.live()) {
      ProbedMessage& probed = *message_handles.find(handle);
      if (probed.message && probed.communicator->interruption(ContextUse::program) != nullptr) {
        drop_probed(probed);
      }
    }
  });
}

}  // namespace

void release_probed_at_revocations() {
  static constinit weft_failure_watch watch{drop_revoked_probes};
  static constinit bool is_watching = false;
  if (!std::exchange(is_watching, true)) {
    add_failure_watch(&watch);
  }
}

}  // namespace weft
