// MPI_Win_lock_all: what it costs, and how it gets on with exclusive locks.
#include <chrono>
#include <thread>

#include "counter.hpp"
#include "test_window.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

int get_cell(const TestWindow& window, int target, int cell = 0) {
  int value = -1;
  OK(MPI_Get(&value, 1, MPI_INT, target, window.at(target, 4 * cell), 1, MPI_INT, window));
  OK(MPI_Win_flush(target, window));
  return value;
}

void put_cell(const TestWindow& window, int target, int cell, int value) {
  OK(MPI_Put(&value, 1, MPI_INT, target, window.at(target, 4 * cell), 1, MPI_INT, window));
  OK(MPI_Win_flush(target, window));
}

ON_EVERY_FLAVOR(LockOfAll);

TEST_P(LockOfAll, TakesLocksInTurnOnOneNodeOnlyAfterAnExclusiveOne) {
  const TestWindow window(GetParam(), 4);
  const Counter in_turn("osc_" + hint_of(window, "weft_osc") + "_locks_in_turn");
  *window.own<int>() = rank();
  window.settle();
  { const LockAll idle(window); }
  {
    const LockAll epoch(window);
    EXPECT_EQ(get_cell(window, next_rank()) + get_cell(window, next_rank()), 2 * next_rank());
  }
  EXPECT_EQ(in_turn.value(), 0);

  window.settle();
  OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank(), 0, window));
  OK(MPI_Win_unlock(rank(), window));
  window.settle();
  for (int round = 0; round < 5; ++round) {
    const LockAll idle(window);
  }
  EXPECT_LE(in_turn.value(), 1);
}

TEST_P(LockOfAll, GetsOnWithExclusiveLocksThatAreTakenInTheOrderOfTheRanks) {
  const TestWindow window(GetParam(), 8);
  constexpr int rounds = 40;
  for (int round = 1; round <= rounds; ++round) {
    OK(MPI_Barrier(MPI_COMM_WORLD));
    if (rank() != 0) {
      const LockAll epoch(window);
      EXPECT_EQ(get_cell(window, rank()), get_cell(window, 0));
      continue;
    }
    for (int target = 0; target < ranks(); ++target) {
      OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
      put_cell(window, target, 0, round);
    }
    for (int target = 0; target < ranks(); ++target) {
      OK(MPI_Win_unlock(target, window));
    }
  }
  window.settle();
  EXPECT_EQ(*window.own<int>(), rounds);
}

/// Writers keep two cells of a rank equal, one at a time. Readers visit the ranks in every order.
TEST_P(LockOfAll, NeverOverlapsAnExclusiveLock) {
  const TestWindow window(GetParam(), 8);
  constexpr int rounds = 60;
  for (int round = 0; round < rounds; ++round) {
    if ((round + rank()) % 3 == 0) {
      const int target = round % ranks();
      OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
      const int next = get_cell(window, target) + 1;
      put_cell(window, target, 0, next);
      std::this_thread::yield();
      put_cell(window, target, 1, next);
      OK(MPI_Win_unlock(target, window));
      continue;
    }
    const LockAll epoch(window);
    for (const int target : {previous_rank(), round % ranks(), rank()}) {
      const int first = get_cell(window, target, 0);
      EXPECT_EQ(get_cell(window, target, 1), first);
    }
  }
  window.settle();
  int total = *window.own<int>();
  OK(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
  EXPECT_EQ(total, ranks() * rounds / 3);
}

/// Readers come back at once, so the lock is never free unless the writer gets its turn.
TEST_P(LockOfAll, DoesNotStarveAWriter) {
  const TestWindow window(GetParam(), 4);
  if (rank() == 0) {
    std::this_thread::sleep_for(2ms);
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
    *window.own<int>() = 1;
    OK(MPI_Win_unlock(0, window));
  }
  for (int seen = 0; seen == 0;) {
    const LockAll epoch(window);
    seen = get_cell(window, 0);
    std::this_thread::sleep_for(300us);
  }
}

/// Ranks 0 and 1 hold their own locks, for which the others fall asleep, and then need each
/// other's.
TEST_P(LockOfAll, IsNotHeldUpByThoseWhoWaitForIt) {
  if (ranks() < 4) {
    GTEST_SKIP() << "it takes four ranks";
  }
  const TestWindow window(GetParam(), 8);
  if (rank() < 2) {
    const LockAll epoch(window);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    std::this_thread::sleep_for(15ms);
    put_cell(window, 1 - rank(), 1, 7);
    put_cell(window, rank(), 0, 9);
    return;
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank() % 2, 0, window));
  EXPECT_EQ(get_cell(window, rank() % 2), 9);
  OK(MPI_Win_unlock(rank() % 2, window));
}

TEST(LockOfAllAndViews, CoversTheMemoryThatAProgramLoads) {
  const TestWindow window(Flavor::allocate, 4);
  int* view = nullptr;
  for (const int round : {1, 2}) {
    if (rank() == 0) {
      OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
    if (rank() == 0) {
      std::this_thread::sleep_for(10ms);
      *window.own<int>() = round;
      OK(MPI_Win_unlock(0, window));
    }
    {
      const LockAll epoch(window);
      if (round == 1) {
        MPI_Aint size = 0;
        int unit = 0;
        OK(MPI_Win_shared_query(window, 0, &size, &unit, &view));
      }
      EXPECT_TRUE(view == nullptr || *view == round);
    }
    OK(MPI_Barrier(MPI_COMM_WORLD));
  }
}

}  // namespace
}  // namespace weft::test
