// Exchanges among the members of a group that have no communicator yet. They are plain messages,
// so they set up nothing and need no collective component.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "mpi/group/group.hpp"
#include "p2p/envelope.hpp"

namespace weft {

using Parcel = std::vector<std::byte>;

template <class T>
void append_values(Parcel& parcel, std::span<const T> values) {
  const auto bytes = std::as_bytes(values);
  parcel.insert(parcel.end(), bytes.begin(), bytes.end());
}

template <class T>
void append_value(Parcel& parcel, const T& value) {
  append_values(parcel, std::span(&value, 1));
}

/// Takes `size` bytes off the front of `rest`.
std::span<const std::byte> take_bytes(std::span<const std::byte>& rest, std::size_t size);

template <class T>
T take_value(std::span<const std::byte>& rest) {
  T value;
  std::memcpy(&value, take_bytes(rest, sizeof value).data(), sizeof value);
  return value;
}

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
  /// This rank's place in a binomial tree. The root's parent is negative.
  struct Branch {
    int parent = -1;
    std::vector<int> children;
  };
  Branch branch(int root) const;

  Ref<Group> group_;
  Context context_;
};

}  // namespace weft
