// Exchanges among the members of a group that have no communicator yet. They are plain messages,
// so they set up nothing and need no collective component.
#pragma once

#include <optional>
#include <weft/wire.hpp>

#include "mpi/agreement/letters.hpp"
#include "mpi/communicator/communicator.hpp"

namespace weft {

/// A parcel, or why there is none. A member whose word depends on a dead one passes that on in its
/// place, so the others do not wait for it, and those who need nothing of the dead one succeed.
struct Word {
  Parcel parcel;
  std::optional<Failure> failure{};

  /// Appends the other's parcel, or takes on its failure.
  void add(const Word& other);
  /// Throws the failure, if there is one.
  Parcel take();

  Parcel written() const;
  static Word read(std::span<const std::byte> bytes);
};

/// The communicator whose interruption ends a meeting. With `ContextUse::program` that is only its
/// revocation. A meeting within `collectively` must end when it breaks, and so has `components`.
struct Patron {
  const Communicator* communicator = nullptr;
  ContextUse use = ContextUse::program;
};

/// Every call waits, and throws only the patron's interruption. Meetings that differ in group or in
/// occasion may go on at once, in several threads; those that differ in neither must follow each
/// other in one order everywhere.
class Meeting {
 public:
  /// This process is a member of `group`.
  Meeting(Ref<Group> group, Context occasion, Patron patron);

  Group& group() const { return *group_; }

  void send(int rank, const Word& word) const;
  Word receive(int rank) const;
  /// Sends to and receives from a rank that does the same.
  Word trade(int rank, const Word& word) const;

  /// Gives every member the root's word.
  void broadcast(Word& word, int root) const;
  /// Adds all the other words to the root's, in no promised order.
  void gather(Word& word, int root) const;
  /// A new communicator id, which rank 0 draws. It throws any failure.
  Context agree_on_id() const;

 private:
  void send_parcel(int rank, const Parcel& parcel) const;
  Parcel receive_parcel(int rank) const;

  Ref<Group> group_;
  Context context_;
  Ref<const Owner> patron_;
};

}  // namespace weft
