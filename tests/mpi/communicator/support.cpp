#include "support.hpp"

#include <algorithm>

namespace weft::test {

Ints world_ranks(int first, int step, int end) {
  Ints all;
  for (int next = first; next >= 0 && next < std::min(end, ranks()); next += step) {
    all.push_back(next);
  }
  return all;
}

Group group_of(MPI_Comm communicator) {
  Group group;
  OK(MPI_Comm_group(communicator, &group));
  return group;
}

Group group_of(const Ints& world_ranks) {
  Group group;
  OK(MPI_Group_incl(group_of(MPI_COMM_WORLD), length(world_ranks), world_ranks.data(), &group));
  return group;
}

Ints members(MPI_Group group) {
  int size = -1;
  OK(MPI_Group_size(group, &size));
  Ints in_world(size);
  OK(MPI_Group_translate_ranks(group, size, world_ranks(0, 1).data(), group_of(MPI_COMM_WORLD),
                               in_world.data()));
  return in_world;
}

Comm split(int colour, int key, MPI_Comm parent) {
  Comm part;
  OK(MPI_Comm_split(parent, colour, key, &part));
  return part;
}

Comm dup(MPI_Comm parent) {
  Comm copy;
  OK(MPI_Comm_dup(parent, &copy));
  return copy;
}

Comm evens_and_odds() {
  Comm inter;
  OK(MPI_Intercomm_create(split(rank() % 2), 0, MPI_COMM_WORLD, 1 - rank() % 2, 7, &inter));
  return inter;
}

Info info_of(const char* key, const char* value) {
  Info info;
  OK(MPI_Info_create(&info));
  OK(MPI_Info_set(info, key, value));
  return info;
}

std::string value_of(MPI_Info info, const char* key) {
  std::array<char, 100> value{};
  int room = value.size();
  int found = 0;
  OK(MPI_Info_get_string(info, key, &room, value.data(), &found));
  return found != 0 ? value.data() : "(unset)";
}

std::string hint_of(MPI_Comm communicator, const char* key) {
  Info used;
  OK(MPI_Comm_get_info(communicator, &used));
  return value_of(used, key);
}

void expect_members(MPI_Comm communicator, const Ints& local, const Ints& remote) {
  const int me = rank();
  ASSERT_EQ(members(group_of(communicator)), local);
  ASSERT_EQ(ranks(communicator), length(local));
  ASSERT_EQ(local[rank(communicator)], me);
  int inter = -1;
  OK(MPI_Comm_test_inter(communicator, &inter));
  ASSERT_EQ(inter, remote.empty() ? 0 : 1);
  if (inter != 0) {
    Group group;
    OK(MPI_Comm_remote_group(communicator, &group));
    ASSERT_EQ(members(group), remote);
    int size = 0;
    OK(MPI_Comm_remote_size(communicator, &size));
    ASSERT_EQ(size, length(remote));
  }
  const Ints& expected = inter != 0 ? remote : local;
  Ints heard(expected.size());
  OK(MPI_Allgather(&me, 1, MPI_INT, heard.data(), 1, MPI_INT, communicator));
  EXPECT_EQ(heard, expected);
}

void expect_members_or_null(const Comm& communicator, const Ints& expected) {
  ASSERT_EQ(communicator.null(), std::count(expected.begin(), expected.end(), rank()) == 0);
  if (!communicator.null()) {
    expect_members(communicator, expected);
  }
}

}  // namespace weft::test
