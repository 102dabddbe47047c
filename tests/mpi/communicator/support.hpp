// What the tests of groups, communicators and topologies share.
#pragma once

#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

#include "support/world.hpp"

namespace weft::test {

using Ints = std::vector<int>;

/// A handle that is freed with its scope. It converts to the handle, and `&` gives its address.
template <class Handle, int (*free_handle)(Handle*)>
class Owned {
 public:
  explicit Owned(Handle null) : null_(null), handle_(null) {}
  Owned(Owned&& other) noexcept
      : null_(other.null_), handle_(std::exchange(other.handle_, other.null_)) {}
  ~Owned() {
    if (handle_ != null_) {
      OK(free_handle(&handle_));
    }
  }
  operator Handle() const { return handle_; }
  Handle* operator&() { return &handle_; }
  bool null() const { return handle_ == null_; }

 private:
  Handle null_;
  Handle handle_;
};

struct Comm : Owned<MPI_Comm, MPI_Comm_free> {
  Comm() : Owned(MPI_COMM_NULL) {}
};
struct Group : Owned<MPI_Group, MPI_Group_free> {
  Group() : Owned(MPI_GROUP_NULL) {}
};
struct Info : Owned<MPI_Info, MPI_Info_free> {
  Info() : Owned(MPI_INFO_NULL) {}
};

inline int length(const Ints& values) {
  return static_cast<int>(values.size());
}

/// The world ranks from `first` in steps of `step`, as far as they exist and are below `end`.
Ints world_ranks(int first, int step, int end = ranks());
Group group_of(MPI_Comm communicator);
Group group_of(const Ints& world_ranks);
/// The members as world ranks.
Ints members(MPI_Group group);

Comm split(int colour, int key = 0, MPI_Comm parent = MPI_COMM_WORLD);
Comm dup(MPI_Comm parent);
/// Between the even and the odd ranks of the world.
Comm evens_and_odds();

Info info_of(const char* key, const char* value);
/// "(unset)" for a missing key.
std::string value_of(MPI_Info info, const char* key);
std::string hint_of(MPI_Comm communicator, const char* key);

/// Checks both what a communicator says of its members, and who answers on it. Collective.
void expect_members(MPI_Comm communicator, const Ints& local, const Ints& remote = {});
/// The same on the members, and a null handle on the other ranks.
void expect_members_or_null(const Comm& communicator, const Ints& expected);

}  // namespace weft::test
