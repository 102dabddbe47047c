// Revoking a communicator, and asking about and acknowledging its failed members. None of these
// waits. Programs call the inquiries in loops, so those make progress.
#include <climits>
#include <span>

#include "calls/recovery.hpp"
#include "mpi/communicator/communicator.hpp"
#include "runtime/progress/progress.hpp"

namespace weft {
namespace {

MPI_Group publish_failed(const Communicator& comm, std::span<const Peer* const> failed) {
  Members members;
  for (const Peer* peer : failed) {
    members.add(ProcessRange::of(peer->name()));
  }
  const auto group = make_ref<Group>(std::move(members));
  group->session = comm.group().session;
  return publish(group);
}

}  // namespace

void calls::comm_revoke(Communicator& comm) {
  comm.health.revoke();
}

void calls::comm_is_revoked(Communicator& comm, int& flag) {
  const Ref<Communicator> held(&comm);
  poll();
  flag = comm.health.interruption(ContextUse::program) != nullptr ? 1 : 0;
}

void calls::comm_get_failed(Communicator& comm, MPI_Group& failed) {
  const Ref<Communicator> held(&comm);
  poll();
  failed = publish_failed(comm, comm.health.failed_members());
}

void calls::comm_ack_failed(Communicator& comm, int count, int& acknowledged) {
  const Ref<Communicator> held(&comm);
  poll();
  comm.health.acknowledge(count);
  acknowledged = comm.health.acknowledged();
}

void calls::comm_failure_ack(Communicator& comm) {
  int acknowledged = 0;
  comm_ack_failed(comm, INT_MAX, acknowledged);
}

void calls::comm_failure_get_acked(Communicator& comm, MPI_Group& failed) {
  const std::vector<const Peer*> known = comm.health.failed_members();
  failed = publish_failed(comm, std::span(known).first(comm.health.acknowledged()));
}

}  // namespace weft
