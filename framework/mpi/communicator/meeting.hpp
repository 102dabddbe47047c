// Exchanges among the members of a group that have no communicator yet. They are plain messages,
// so they set up nothing and need no collective component.
#pragma once

#include <cstddef>
#include <vector>
#include <weft/wire.hpp>

#include "mpi/group/group.hpp"
#include "p2p/message/envelope.hpp"

namespace weft {

/// What a WireWriter wrote.
using Parcel = std::vector<std::byte>;

/// Every call waits. Meetings that differ in group or in occasion may go on at once, in several
/// threads; those that differ in neither must follow each other in one order everywhere.
class Meeting {
 public:
  /// This process is a member of `group`.
  Meeting(Ref<Group> group, Context occasion);

  Group& group() const { return *group_; }

  void send(int rank, const Parcel& parcel) const;
  Parcel receive(int rank) const;
  /// Sends to and receives from a rank that does the same.
  Parcel trade(int rank, const Parcel& parcel) const;

  /// Gives every member the root's parcel.
  void broadcast(Parcel& parcel, int root) const;
  /// Appends all the other parcels to the root's, in no promised order.
  void gather(Parcel& parcel, int root) const;
  /// A new communicator id, which rank 0 draws.
  Context agree_on_id() const;

 private:
  Ref<Group> group_;
  Context context_;
};

}  // namespace weft
