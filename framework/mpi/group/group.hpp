// Groups: ordered sets of processes, of this job or of several. A group never changes, so
// communicators and handles share it.
#pragma once

#include <mpi.h>

#include <memory>
#include <vector>

#include "mpi/base/bad_handle.hpp"
#include "mpi/base/handles.hpp"
#include "mpi/group/members.hpp"
#include "mpi/group/peer_table.hpp"
#include "runtime/peers/peer.hpp"
#include "support/ref.hpp"

namespace weft {

class Locality;

class Group : public Counted {
 public:
  /// Processes of other jobs are held from now on, so that their records last; those of this job
  /// get a Peer only when it is first asked for.
  explicit Group(Members members);
  ~Group() override;

  static Group& from(MPI_Group handle, const char* argument = nullptr);
  /// Every rank of this job.
  static Group& world();

  int size() const { return size_; }
  /// This process's rank, or MPI_UNDEFINED.
  int rank() const { return rank_; }
  weft_process_name name(int rank) const { return members_[rank]; }
  const Members& members() const { return members_; }

  Peer& peer(int rank) const {
    const PeerTable::Slot& home = peers_.home_of(rank);
    return home.rank == rank ? *home.peer : meet(rank);
  }

  /// MPI_UNDEFINED for a process that is no member. It takes logarithmic time.
  int rank_of(weft_process_name wanted) const {
    return members_.find(wanted).value_or(MPI_UNDEFINED);
  }
  bool contains(weft_process_name wanted) const { return rank_of(wanted) != MPI_UNDEFINED; }
  /// The ranks, in this group, of the members that are in `other` too, and of those that are not.
  Ranges ranks_within(const Group& other) const {
    return members_.indices_in(other.members_, true);
  }
  Ranges ranks_outside(const Group& other) const {
    return members_.indices_in(other.members_, false);
  }
  /// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  int compare(const Group& other) const;
  /// The group of these distinct, valid ranks, in this order. It may be this very group.
  Ref<Group> subset(const Ranges& ranks);
  /// These members, and then those of `other` that are not among them.
  Ref<Group> followed_by(const Group& other) const;
  /// Worked out on first use. Nodes are numbered in the order of their first ranks.
  const Locality& locality() const;

  /// The session whose process set it descends from, if any.
  Ref<Counted> session;

 private:
  Peer& meet(int rank) const;
  Ref<Group> descendant(Members members) const;

  mutable PeerTable peers_;
  Members members_;
  int size_;
  int rank_ = MPI_UNDEFINED;
  std::vector<Ref<Peer>> of_other_jobs_;
  mutable std::unique_ptr<const Locality> locality_;
};

inline constinit HandleTable<Group, MPI_Group> group_handles{HandleKind::group};

inline Group& Group::from(MPI_Group handle, const char* argument) {
  return find_or_fail(group_handles, HandleKind::group, handle, argument);
}

/// A new handle, or MPI_GROUP_EMPTY.
MPI_Group publish(const Ref<Group>& group);

/// Makes and drops the predefined groups, as part of starting and stopping communicators.
void start_groups();
void stop_groups();

}  // namespace weft
