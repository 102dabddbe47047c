// Several threads make communicators at once, in an order that differs from rank to rank.
#include <functional>
#include <thread>

#include "support.hpp"

namespace weft::test {
namespace {

constexpr int thread_count = 4;
constexpr int thread_rounds = 15;

void in_threads(const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&body, thread = (index + rank()) % thread_count] {
      for (int round = 0; round < thread_rounds; ++round) {
        body(thread);
      }
    });
  }
}

/// Checks that every rank has reached this communicator from the same thread.
void expect_own(MPI_Comm communicator, int thread) {
  int seen = 1 << thread;
  OK(MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_INT, MPI_BOR, communicator));
  EXPECT_EQ(seen, 1 << thread);
}

TEST(Threads, MakeCommunicatorsFromParentsOfTheirOwn) {
  std::array<Comm, thread_count> parents;
  for (Comm& parent : parents) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &parent));
  }
  in_threads([&](int thread) {
    expect_own(dup(parents[thread]), thread);
    const Comm half = split(rank() % 2, 0, parents[thread]);
    expect_members(half, world_ranks(rank() % 2, 2));
    Comm inter;
    OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank() % 2, thread, &inter));
    Comm merged;
    OK(MPI_Intercomm_merge(inter, rank() % 2, &merged));
    expect_own(merged, thread);
  });
}

TEST(Threads, AskAboutObjectsWhileAnotherMakesTheirTablesGrow) {
  const Comm mine = dup(MPI_COMM_WORLD);
  const int expected = rank();
  const std::jthread asker([&](const std::stop_token& stop) {
    do {
      ASSERT_EQ(rank(mine), expected);
    } while (!stop.stop_requested());
  });
  std::vector<Comm> others(5000);
  for (Comm& other : others) {
    OK(MPI_Comm_dup(MPI_COMM_SELF, &other));
  }
}

TEST(Threads, ShareAParentOrAGroupAndDifferByTag) {
  const Group world = group_of(MPI_COMM_WORLD);
  in_threads([&](int thread) {
    Comm tagged;
    OK(MPI_Comm_create_group(MPI_COMM_WORLD, world, thread, &tagged));
    expect_own(tagged, thread);
    Comm named;
    OK(MPI_Comm_create_from_group(world, std::to_string(thread).c_str(), MPI_INFO_NULL,
                                  MPI_ERRORS_RETURN, &named));
    expect_own(named, thread);
  });
}

}  // namespace
}  // namespace weft::test
