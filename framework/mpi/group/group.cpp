// A group's members, finding a rank among them, and the predefined groups.
#include "mpi/group/group.hpp"

#include <utility>

#include "runtime/launcher/job.hpp"
#include "runtime/launcher/locality.hpp"

namespace weft {
namespace {

/// Each holds a reference from `start_groups` to `stop_groups`.
struct PredefinedGroups {
  Group* world = nullptr;
  Group* empty = nullptr;
};
constinit PredefinedGroups predefined_groups;

}  // namespace

Group::Group(Members members) : members_(std::move(members)), size_(members_.size()) {
  const weft_process_name self = job().self;
  members_.for_each([&](ProcessRange processes, int start) {
    if (processes.job != self.job) {
      for (int index = 0; index < processes.ranks.count; ++index) {
        of_other_jobs_.push_back(Peer::find(processes[index]));
      }
    } else if (const std::optional<int> index = processes.ranks.find(job().rank())) {
      rank_ = start + *index;
    }
  });
  for (const Ref<Peer>& peer : of_other_jobs_) {
    peer->join_group();
  }
}

Group::~Group() {
  for (const Ref<Peer>& peer : of_other_jobs_) {
    peer->leave_group();
  }
}

Group& Group::world() {
  return *predefined_groups.world;
}

Peer& Group::meet(int rank) const {
  if (Peer* known = peers_.find(rank)) {
    return *known;
  }
  // It outlives this reference: the group holds it, or it is of this job and lasts for ever.
  const Ref<Peer> peer = Peer::find(name(rank));
  peers_.add(rank, *peer, size_);
  return *peer;
}

int Group::compare(const Group& other) const {
  if (members_ == other.members_) {
    return MPI_IDENT;
  }
  return size_ == other.size_ && ranks_outside(other).empty() ? MPI_SIMILAR : MPI_UNEQUAL;
}

Ref<Group> Group::descendant(Members members) const {
  Ref<Group> group = make_ref<Group>(std::move(members));
  group->session = session;
  return group;
}

Ref<Group> Group::subset(const Ranges& ranks) {
  if (ranks.size() == size_ && ranks.rising()) {
    return this;
  }
  Members chosen;
  chosen.add(members_, ranks);
  return descendant(std::move(chosen));
}

Ref<Group> Group::followed_by(const Group& other) const {
  Members all;
  all.add(members_, Ranges(StridedRange{0, size_}));
  all.add(other.members_, other.ranks_outside(*this));
  // The empty group has no session, nor has the remote group of an intercommunicator.
  return (session ? *this : other).descendant(std::move(all));
}

MPI_Group publish(const Ref<Group>& group) {
  if (group->size() == 0) {
    return MPI_GROUP_EMPTY;
  }
  const MPI_Group handle = group_handles.add(group.get());
  group->retain();
  return handle;
}

void start_groups() {
  predefined_groups.world = new Group(Members(ProcessRange{job().self.job, {0, job().ranks}}));
  predefined_groups.world->retain();
  predefined_groups.empty = new Group(Members());
  predefined_groups.empty->retain();
  group_handles.predefine(MPI_GROUP_EMPTY, predefined_groups.empty);
}

void stop_groups() {
  for (const MPI_Group handle : group_handles.live()) {
    group_handles.find(handle)->release();
    group_handles.remove(handle);
  }
  group_handles.predefine(MPI_GROUP_EMPTY, nullptr);
  std::exchange(predefined_groups.empty, nullptr)->release();
  std::exchange(predefined_groups.world, nullptr)->release();
}

}  // namespace weft
