// Communicators over a given group that lies within a parent.
#include "calls/communicator.hpp"
#include "mpi/communicator/meeting.hpp"
#include "mpi/constructors/split.hpp"
#include "mpi/group/identifier.hpp"

namespace weft {
namespace {

void require_subgroup(const Group& group, const Communicator& parent) {
  if (const Ranges strangers = group.ranks_outside(parent.group()); !strangers.empty()) {
    fail(MPI_ERR_GROUP, "rank {} of the group is not in {}{}", strangers[0],
         parent.is_inter() ? "the local group of " : "", parent.label());
  }
}

}  // namespace

void calls::comm_create(Communicator& parent, Group& group, MPI_Comm& made) {
  require_subgroup(group, parent);
  const bool member = group.rank() != MPI_UNDEFINED;
  if (parent.is_inter()) {
    made = publish(split_communicator(parent, {member ? 0 : no_colour, group.rank()}));
    return;
  }
  // Ranks may pass disjoint groups, which their first members tell apart.
  const Context id = parent.next_id();
  made = member ? publish(make_child(parent, derive_id(id, group.name(0)), &group)) : MPI_COMM_NULL;
}

void calls::comm_create_group(Communicator& parent, Group& group, int tag, MPI_Comm& made) {
  parent.require_intra();
  require_subgroup(group, parent);
  made = MPI_COMM_NULL;
  if (group.rank() != MPI_UNDEFINED) {
    // The other ranks of the parent know nothing of this call, so it cannot take the next id.
    const Meeting meeting(&group, derive_id(derive_id(parent.context(), "create"), tag), {&parent});
    made = publish(make_child(parent, meeting.agree_on_id(), &group));
  }
}

}  // namespace weft
