// Groups: ordered sets of processes, of this job or of several. A group never changes, so
// communicators and handles share it.
#pragma once

#include <mpi.h>

#include <memory>
#include <span>
#include <vector>

#include "mpi/base/bad_handle.hpp"
#include "mpi/base/handles.hpp"
#include "runtime/peers/peer.hpp"
#include "support/ref.hpp"

namespace weft {

class Locality;

class Group : public Counted {
 public:
  /// The names must be distinct. Processes of other jobs are held from now on, so that their
  /// records last; those of this job get a Peer only when it is first asked for.
  explicit Group(std::span<const weft_process_name> names);
  ~Group() override;

  static Group& from(MPI_Group handle, const char* argument = nullptr);
  /// Every rank of this job.
  static Group& world();

  int size() const { return static_cast<int>(members_.size()); }
  /// This process's rank, or MPI_UNDEFINED.
  int rank() const { return rank_; }
  weft_process_name name(int rank) const { return members_[rank].name; }
  std::vector<weft_process_name> names() const;

  Peer& peer(int rank) const {
    Peer* known = members_[rank].peer.get();
    return known != nullptr ? *known : meet(rank);
  }

  /// MPI_UNDEFINED for a process that is no member. It takes logarithmic time.
  int rank_of(weft_process_name wanted) const;
  bool contains(weft_process_name wanted) const { return rank_of(wanted) != MPI_UNDEFINED; }
  /// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
  int compare(const Group& other) const;
  /// The group of these distinct, valid ranks, in this order. It may be this very group.
  Ref<Group> subset(std::span<const int> ranks);
  /// These members, and then those of `other` that are not among them.
  Ref<Group> followed_by(const Group& other) const;
  /// Worked out on first use.
  const Locality& locality() const;

  /// The session whose process set it descends from, if any.
  Ref<Counted> session;

 private:
  struct Member {
    weft_process_name name;
    mutable Ref<Peer> peer;
  };

  Peer& meet(int rank) const;
  Ref<Group> descendant(std::span<const weft_process_name> names) const;

  std::vector<Member> members_;
  int rank_ = MPI_UNDEFINED;
  /// Whether the members are in the order of their names. If not, `rank_of` makes an index.
  bool sorted_;
  mutable std::vector<int> ranks_by_name_;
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
