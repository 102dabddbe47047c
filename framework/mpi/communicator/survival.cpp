// Looking for a peer among the communicators.
#include "mpi/communicator/survival.hpp"

#include <algorithm>
#include <unordered_map>

#include "mca/report.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

/// Those who may send to each listener.
Immortal<std::unordered_map<Context, Ref<Group>>> heard_groups;

}  // namespace

bool program_can_outlive(const Peer& peer) {
  const auto is_heard = [&](const auto& entry) { return entry.second->contains(peer.name()); };
  const auto returns_errors = [&](MPI_Comm handle) {
    const Communicator* communicator = communicator_handles.find(handle);
    return communicator != nullptr && !communicator->handler().ends_job() &&
           communicator->peer_group().contains(peer.name());
  };
  return std::ranges::none_of(*heard_groups, is_heard) &&
         (returns_errors(MPI_COMM_WORLD) ||
          std::ranges::any_of(communicator_handles.live(), returns_errors));
}

void note_listener(const Communicator& communicator) {
  if (fault_tolerant()) {
    return;
  }
  for (const Ref<Peer>& lost : failed_peers->all()) {
    if (communicator.peer_group().contains(lost->name())) {
      fatal(MPI_ERR_PROC_ABORTED, *lost->failure());
    }
  }
  (*heard_groups)[communicator.context()] = &communicator.peer_group();
}

void note_end_of_listener(const Communicator& communicator) {
  heard_groups->erase(communicator.context());
}

}  // namespace weft
