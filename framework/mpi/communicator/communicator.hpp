// Communicators: a group, or two, and the contexts in which their messages travel.
#pragma once

#include <mpi.h>
#include <weft/base.h>

#include <memory>
#include <string>
#include <vector>

#include "mpi/attribute/attributes.hpp"
#include "mpi/base/error_target.hpp"
#include "mpi/base/extension.hpp"
#include "mpi/communicator/health.hpp"
#include "mpi/communicator/topology.hpp"
#include "mpi/group/group.hpp"
#include "mpi/info/info.hpp"
#include "p2p/message/envelope.hpp"
#include "p2p/waiting/directory.hpp"

struct weft_communicator {};

namespace weft {

class Communicator : public weft_communicator, public ErrorTarget {
 public:
  /// Every member passes the same `id`, from identifier.hpp. With a remote group, it is an
  /// intercommunicator. Nothing is sent, so this never waits.
  Communicator(Context id, Ref<Group> group, Ref<Group> remote_group = {});
  ~Communicator() override;

  static Communicator& from(MPI_Comm handle, const char* argument = nullptr);
  static Communicator& world();
  static Communicator& self();
  static Communicator& of(weft_communicator* plain) { return *static_cast<Communicator*>(plain); }
  static const Communicator& of(const weft_communicator* plain) {
    return *static_cast<const Communicator*>(plain);
  }

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_inter() const { return peers_ != group_; }
  /// How many ranks messages can go to: the remote size on an intercommunicator.
  int peer_count() const { return peer_count_; }
  /// The process that messages to `rank` go to.
  Peer& peer(int rank) const { return peers_->peer(rank); }
  /// That of the program's messages, which is also the communicator's id.
  Context context() const { return context_; }
  Context context_for(ContextUse use) const { return weft::context_for(context_, use); }

  Group& group() const { return *group_; }
  /// The remote group of an intercommunicator, and otherwise the only group.
  Group& peer_group() const { return *peers_; }
  /// The members of both groups, in an order on which all of them agree.
  Ref<Group> whole_group() const;
  /// Replaces the groups of a communicator that has not been used.
  void regroup(Ref<Group> group, Ref<Group> peer_group);

  /// MPI_COMM_NULL before `publish` and once the program has freed it.
  MPI_Comm handle() const { return handle_; }
  void* handle_value() const override { return handle_; }
  const Counted* origin() const override { return group().session.get(); }
  /// For messages: "MPI_COMM_WORLD", "communicator 'rows'" or "a communicator of 4 ranks".
  std::string label() const;
  ObjectRecord record() const override;
  ProcessRecord record_of_source(int source) const override;
  const Failure* interruption(ContextUse use) const final { return health.interruption(use); }
  const std::string* loss_of_member() const override;
  void note_loss(const std::string& reason) const override { health.note_loss(reason); }

  /// The id for the next communicator made from this one. All ranks call it in the same order, as
  /// they do a collective, and get the same answer with no communication. It throws if the
  /// communicator is revoked.
  Context next_id();
  /// The same for a nonblocking call, which a blocking one may overtake on some ranks.
  Context next_nonblocking_id();
  /// The same for a call that has exchanged messages, which a death may keep some ranks from
  /// making.
  Context next_id_after_exchange();
  /// The same groups in new contexts, with no handle, attributes, topology or error handler: for a
  /// window or a file. It counts as a collective call, but sends nothing and never waits.
  Ref<Communicator> private_duplicate();
  /// A private intracommunicator over the local group of an intercommunicator, made on first use
  /// with no communication. An intracommunicator answers with itself.
  Communicator& local_side();

  /// Fail with MPI_ERR_COMM on the other kind of communicator.
  void require_intra() const;
  void require_inter() const;

  /// Takes the program's handle away and drops its reference. No attribute callback runs.
  void withdraw();

 private:
  friend MPI_Comm publish(const Ref<Communicator>& communicator);
  friend void predefine(MPI_Comm handle, const Ref<Communicator>& communicator);

  // What a send reads comes first, on one cache line.
  Context context_;
  Ref<Group> peers_;
  int rank_;
  int peer_count_;
  int size_;
  Ref<Group> group_;
  MPI_Comm handle_ = MPI_COMM_NULL;
  std::uint64_t children_ = 0;
  std::uint64_t nonblocking_children_ = 0;
  std::uint64_t children_of_exchanges_ = 0;
  Ref<Communicator> local_side_;
  /// It is listed while it has a handle.
  Directory::Entry listing_;

 public:
  mutable Health health{*this};
  /// These are destroyed first, while the communicator is still whole, and perhaps during progress.
  /// Duplicates do not inherit them.
  std::unique_ptr<Extension> collectives;
  std::unique_ptr<Extension> levels;
  std::unique_ptr<Extension> send_buffer;
  std::unique_ptr<Extension> partitioned;
  Ref<const Topology> topology;
  Attributes attributes{HandleKind::communicator};
  /// The hints that the core or a coll component has taken, or null.
  Ref<Info> hints;
  /// Those that it was made with, until its coll components have been offered them.
  Ref<Info> unoffered_hints;
  std::string name;
  /// The links between jobs that it keeps in use.
  std::vector<Ref<Counted>> links;
};

/// The members of two groups, in an order on which all of them agree.
inline Ref<Group> both_groups(const Group& one, const Group& other) {
  return precedes(one.name(0), other.name(0)) ? one.followed_by(other) : other.followed_by(one);
}

inline constinit HandleTable<Communicator, MPI_Comm> communicator_handles{HandleKind::communicator};

inline Communicator& Communicator::from(MPI_Comm handle, const char* argument) {
  return find_or_fail(communicator_handles, HandleKind::communicator, handle, argument);
}

/// Gives the program its one handle to a communicator; null gives MPI_COMM_NULL.
MPI_Comm publish(const Ref<Communicator>& communicator);
void predefine(MPI_Comm handle, const Ref<Communicator>& communicator);

/// A communicator for the program, which inherits the error handler of `parent`.
Ref<Communicator> make_child(const Communicator& parent, Context id, Ref<Group> group,
                             Ref<Group> remote_group = {});

/// An intercommunicator between the ranks of `local` and `remote`, whose peers have their records.
/// Both sides pass the same `id`, which one process got from `draw_id`. Nothing is sent.
inline Ref<Communicator> make_intercommunicator(const Communicator& local, Ref<Group> remote,
                                                Context id) {
  return make_child(local, id, &local.group(), std::move(remote));
}

}  // namespace weft
