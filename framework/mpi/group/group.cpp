// A group's members, finding a rank among them, and the predefined groups.
#include "mpi/group/group.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/group/locality.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

/// Each holds a reference from `start_groups` to `stop_groups`.
struct PredefinedGroups {
  Group* world = nullptr;
  Group* empty = nullptr;
};
constinit PredefinedGroups predefined_groups;

}  // namespace

Group::Group(std::span<const weft_process_name> names)
    : sorted_(std::is_sorted(names.begin(), names.end(), precedes)) {
  const weft_process_name self = job().self;
  members_.reserve(names.size());
  for (const weft_process_name name : names) {
    const int rank = size();
    members_.push_back({name, {}});
    if (name.job != self.job) {
      meet(rank);
    } else if (name.rank == self.rank) {
      rank_ = rank;
    }
  }
}

Group::~Group() {
  for (const Member& member : members_) {
    if (member.peer) {
      member.peer->leave_group();
    }
  }
}

Group& Group::world() {
  return *predefined_groups.world;
}

std::vector<weft_process_name> Group::names() const {
  std::vector<weft_process_name> all;
  all.reserve(members_.size());
  for (const Member& member : members_) {
    all.push_back(member.name);
  }
  return all;
}

Peer& Group::meet(int rank) const {
  const Member& member = members_[rank];
  // A process of this job joins the world group too, so its connection outlives this group.
  if (in_own_job(member.name) && this != predefined_groups.world) {
    member.peer = &predefined_groups.world->peer(static_cast<int>(member.name.rank));
  } else {
    member.peer = Peer::find(member.name);
  }
  member.peer->join_group();
  return *member.peer;
}

int Group::rank_of(weft_process_name wanted) const {
  if (sorted_) {
    const auto found =
        std::partition_point(members_.begin(), members_.end(),
                             [&](const Member& member) { return precedes(member.name, wanted); });
    return found != members_.end() && same_process(found->name, wanted)
               ? static_cast<int>(found - members_.begin())
               : MPI_UNDEFINED;
  }
  if (ranks_by_name_.empty()) {
    ranks_by_name_.resize(members_.size());
    std::iota(ranks_by_name_.begin(), ranks_by_name_.end(), 0);
    std::sort(ranks_by_name_.begin(), ranks_by_name_.end(),
              [&](int left, int right) { return precedes(name(left), name(right)); });
  }
  const auto found = std::partition_point(ranks_by_name_.begin(), ranks_by_name_.end(),
                                          [&](int rank) { return precedes(name(rank), wanted); });
  return found != ranks_by_name_.end() && same_process(name(*found), wanted) ? *found
                                                                             : MPI_UNDEFINED;
}

int Group::compare(const Group& other) const {
  if (size() != other.size()) {
    return MPI_UNEQUAL;
  }
  int result = MPI_IDENT;
  for (int rank = 0; this != &other && rank < size(); ++rank) {
    if (!same_process(name(rank), other.name(rank))) {
      if (!other.contains(name(rank))) {
        return MPI_UNEQUAL;
      }
      result = MPI_SIMILAR;
    }
  }
  return result;
}

Ref<Group> Group::descendant(std::span<const weft_process_name> names) const {
  Ref<Group> group = make_ref<Group>(names);
  group->session = session;
  return group;
}

Ref<Group> Group::subset(std::span<const int> ranks) {
  if (ranks.size() == members_.size() && std::is_sorted(ranks.begin(), ranks.end())) {
    return this;
  }
  std::vector<weft_process_name> chosen;
  chosen.reserve(ranks.size());
  for (const int rank : ranks) {
    chosen.push_back(name(rank));
  }
  return descendant(chosen);
}

Ref<Group> Group::followed_by(const Group& other) const {
  std::vector<weft_process_name> all = names();
  for (const Member& member : other.members_) {
    if (!contains(member.name)) {
      all.push_back(member.name);
    }
  }
  // The empty group has no session, nor has the remote group of an intercommunicator.
  return (session ? *this : other).descendant(all);
}

const Locality& Group::locality() const {
  if (!locality_) {
    locality_ = std::make_unique<const Locality>(*this);
  }
  return *locality_;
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
  std::vector<weft_process_name> names(job().ranks);
  for (std::size_t rank = 0; rank < names.size(); ++rank) {
    names[rank] = {job().self.job, rank};
  }
  predefined_groups.world = new Group(names);
  predefined_groups.world->retain();
  predefined_groups.empty = new Group({});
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
