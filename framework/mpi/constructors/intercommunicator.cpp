// Joining two intracommunicators into an intercommunicator, and merging its two sides.
#include "calls/communicator.hpp"
#include "mpi/communicator/communicator.hpp"
#include "mpi/constructors/introduction.hpp"
#include "mpi/group/identifier.hpp"

namespace weft {

void calls::intercomm_create(Communicator& local, int local_leader, MPI_Comm bridge_handle,
                             int remote_leader, int tag, MPI_Comm& made) {
  local.require_intra();
  const auto reach_other_leader = [&] {
    const Communicator& bridge = Communicator::from(bridge_handle);
    if (tag < 0) {
      fail(MPI_ERR_TAG, "the tag is {}, but must not be negative", tag);
    }
    return meet_leader(local.group(), bridge.peer_group(), remote_leader,
                       derive_id(derive_id(bridge.context(), "bridge"), tag), {&bridge});
  };
  if (const Failure* revoked = local.interruption(ContextUse::program);
      revoked != nullptr && local.rank() == local_leader) {
    // The other group would wait for ever.
    reach_other_leader()({{}, *revoked});
  }
  const Meeting meeting(&local.group(), derive_id(local.context(), "intercommunicator"), {&local});
  const Introduction other = introduce_groups(meeting, local_leader, reach_other_leader);
  made = publish(make_intercommunicator(local, other.remote_group, other.id));
}

void calls::intercomm_merge(Communicator& parent, int high, MPI_Comm& made) {
  parent.require_inter();
  const std::byte ours{high != 0};
  const Parcel theirs = hear_other_side(parent, std::span(&ours, 1));

  const Group& local = parent.group();
  const Group& remote = parent.peer_group();
  const bool local_first =
      ours != theirs.at(0) ? high == 0 : precedes(local.name(0), remote.name(0));
  const Ref<Group> merged = local_first ? local.followed_by(remote) : remote.followed_by(local);
  made = publish(make_child(parent, parent.next_id_after_exchange(), merged));
}

}  // namespace weft
