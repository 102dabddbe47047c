// Several threads at once on one window, and on windows of their own.
#include <numeric>
#include <thread>

#include "test_window.hpp"

namespace weft::test {
namespace {

constexpr int thread_count = 3;

template <class Body>
void on_threads(Body body) {
  std::vector<std::jthread> threads(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) {
    threads[thread] = std::jthread(body, thread);
  }
}

ON_EVERY_FLAVOR(WindowThreads);

/// Long operations on different types are cut into pieces, which other threads' come between.
TEST_P(WindowThreads, UpdateTheSameCells) {
  constexpr int count = 20'000;
  constexpr int rounds = 10;
  const TestWindow window(GetParam(), (thread_count * count + 1) * sizeof(int));
  const std::vector<int> ones(count, 1);
  {
    const LockAll epoch(window);
    on_threads([&](int thread) {
      const Committed strided(MPI_Type_vector, count, 1, thread + 1, MPI_INT);
      std::vector<int> before(count);
      for (int round = 0; round < rounds; ++round) {
        MPI_Request request = MPI_REQUEST_NULL;
        OK(MPI_Rget_accumulate(ones.data(), count, MPI_INT, before.data(), count, MPI_INT,
                               next_rank(), window.at(next_rank()), 1, strided, MPI_SUM, window,
                               &request));
        OK(round % 2 == 0 ? MPI_Win_flush_all(window) : MPI_SUCCESS);
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        EXPECT_GE(before.back(), round);
      }
    });
  }
  OK(MPI_Win_fence(0, window));
  for (int cell = 0; cell < thread_count * count; ++cell) {
    int expected = 0;
    for (int stride = 1; stride <= thread_count; ++stride) {
      expected += cell % stride == 0 && cell / stride < count ? rounds : 0;
    }
    ASSERT_EQ(window.own<int>()[cell], expected) << cell;
  }
}

TEST_P(WindowThreads, DrawDifferentTicketsWhenFineGrainedUpdatesAreHinted) {
  constexpr int rounds = 30;
  const TestWindow window(GetParam(), sizeof(double), {{{"mpi_accumulate_granularity", "8"}}});
  std::vector<double> tickets(thread_count * rounds);
  {
    const LockAll epoch(window);
    const double one = 1;
    on_threads([&](int thread) {
      for (int round = 0; round < rounds; ++round) {
        OK(MPI_Fetch_and_op(&one, &tickets[thread * rounds + round], MPI_DOUBLE, 0, window.at(0),
                            MPI_SUM, window));
        OK(MPI_Win_flush(0, window));
      }
    });
  }
  double sum = std::accumulate(tickets.begin(), tickets.end(), 0.0);
  OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  const double drawn = ranks() * thread_count * rounds;
  EXPECT_EQ(sum, drawn * (drawn - 1) / 2);
}

TEST_P(WindowThreads, LockDifferentRanks) {
  constexpr int rounds = 100;
  const TestWindow window(GetParam(), sizeof(int));
  on_threads([&](int target) {
    for (int round = 0; target < ranks() && round < rounds; ++round) {
      int value = 0;
      OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
      OK(MPI_Get(&value, 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
      OK(MPI_Win_flush(target, window));
      OK(MPI_Put(&++value, 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
      OK(MPI_Win_unlock(target, window));
    }
  });
  OK(MPI_Win_fence(0, window));
  EXPECT_EQ(*window.own<int>(), rank() < thread_count ? rounds * ranks() : 0);
}

TEST_P(WindowThreads, MoveLongRunsSideBySide) {
  constexpr int count = 30'000;
  const TestWindow window(GetParam(), thread_count * count * sizeof(int));
  const LockAll epoch(window);
  on_threads([&](int thread) {
    const MPI_Aint at = window.at(next_rank(), thread * count * sizeof(int));
    for (int round = 0; round < 20; ++round) {
      std::vector<int> sent(count - 1000 * thread - round);
      std::vector<int> back(sent.size());
      std::iota(sent.begin(), sent.end(), count * thread + round);
      OK(MPI_Put(sent.data(), sent.size(), MPI_INT, next_rank(), at, sent.size(), MPI_INT, window));
      OK(MPI_Win_flush(next_rank(), window));
      OK(MPI_Get(back.data(), back.size(), MPI_INT, next_rank(), at, back.size(), MPI_INT, window));
      OK(MPI_Win_flush_local(next_rank(), window));
      EXPECT_TRUE(back == sent) << round;
    }
  });
}

/// Under a lock of all, every thread may be the first to need the lock of a rank.
TEST_P(WindowThreads, ShareALockOfAll) {
  constexpr int rounds = 20;
  const TestWindow window(GetParam(), sizeof(int));
  const int one = 1;
  for (int round = 0; round < rounds; ++round) {
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, window));
    OK(MPI_Win_unlock(next_rank(), window));
    const LockAll epoch(window);
    on_threads([&](int /*thread*/) {
      OK(MPI_Accumulate(&one, 1, MPI_INT, next_rank(), window.at(next_rank()), 1, MPI_INT, MPI_SUM,
                        window));
      OK(MPI_Win_flush(next_rank(), window));
    });
  }
  OK(MPI_Win_fence(0, window));
  EXPECT_EQ(*window.own<int>(), rounds * thread_count);
}

TEST_P(WindowThreads, MakeWindowsOfTheirOwn) {
  std::vector<MPI_Comm> communicators(thread_count);
  for (MPI_Comm& communicator : communicators) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &communicator));
  }
  on_threads([&](int thread) {
    for (int round = 0; round < 5; ++round) {
      const TestWindow window(GetParam(), sizeof(int), {}, communicators[thread]);
      const int value = 10 * thread + round;
      OK(MPI_Win_fence(0, window));
      OK(MPI_Accumulate(&value, 1, MPI_INT, next_rank(), window.at(next_rank()), 1, MPI_INT,
                        MPI_SUM, window));
      OK(MPI_Win_fence(0, window));
      EXPECT_EQ(*window.own<int>(), value);
    }
    OK(MPI_Comm_free(&communicators[thread]));
  });
}

}  // namespace
}  // namespace weft::test
