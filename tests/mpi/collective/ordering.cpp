// Collectives beside each other, beside messages, and beside late ranks.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "scenario.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

int sum_of_ranks() {
  return ranks() * (ranks() - 1) / 2;
}

/// All ranks of a test share a machine, and so this clock.
std::int64_t clock_ticks() {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

void expect_nobody_leaves_early(const std::function<void()>& barrier) {
  for (const int late : {0, ranks() / 2, ranks() - 1}) {
    if (rank() == late) {
      std::this_thread::sleep_for(5ms);  // Long enough for the others to fall asleep.
    }
    std::int64_t arrived = clock_ticks();
    barrier();
    const std::int64_t left = clock_ticks();
    OK(MPI_Bcast(&arrived, 1, MPI_INT64_T, late, MPI_COMM_WORLD));
    EXPECT_GE(left, arrived);
  }
}

TEST(Ordering, BarriersWaitForTheLastRank) {
  MPI_Comm communicator = make_seasoned();
  MPI_Request request = MPI_REQUEST_NULL;
  expect_nobody_leaves_early([&] { OK(MPI_Barrier(communicator)); });
  expect_nobody_leaves_early([&] {
    OK(MPI_Ibarrier(communicator, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  });
  OK(MPI_Barrier_init(communicator, MPI_INFO_NULL, &request));
  expect_nobody_leaves_early([&] {
    OK(MPI_Start(&request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  });
  OK(MPI_Request_free(&request));
  OK(MPI_Comm_free(&communicator));
  if (ranks() > 1) {
    communicator = make_intercommunicator();
    expect_nobody_leaves_early([&] { OK(MPI_Barrier(communicator)); });
    OK(MPI_Comm_free(&communicator));
  }
}

// Roots run ahead of sleepy readers, so slots and banks are used again while some lag behind.
TEST(Ordering, RandomCallsSurviveRanksThatLag) {
  MPI_Comm communicator = make_seasoned();
  std::mt19937 shared(5);
  std::mt19937 own(rank());
  for (int burst = 0; burst < 12; ++burst) {
    const int kind = shared() % 3;
    const int root = shared() % ranks();
    for (int call = 0; call < (burst % 2 == 0 ? 80 : 25); ++call) {
      if (own() % 200 == 0) {
        std::this_thread::sleep_for(4ms);
      }
      const int count = 1 + shared() % (burst % 2 == 0 ? 60 : 3000);
      const int stamp = burst * 100 + call;
      std::vector<int> values(count, stamp + rank());
      int expected = stamp * ranks() + sum_of_ranks();
      if (kind == 0) {
        OK(MPI_Bcast(values.data(), count, MPI_INT, root, communicator));
        expected = stamp + root;
      } else if (kind == 1) {
        OK(MPI_Reduce(rank() == root ? MPI_IN_PLACE : values.data(), values.data(), count, MPI_INT,
                      MPI_SUM, root, communicator));
        expected = rank() == root ? expected : stamp + rank();
      } else {
        OK(MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_INT, MPI_SUM, communicator));
      }
      ASSERT_EQ(std::count(values.begin(), values.end(), expected), count) << stamp;
    }
  }
  OK(MPI_Comm_free(&communicator));
}

TEST(Ordering, ManyRequestsAreUnderWayAndPersistentOnesStartInAnyOrder) {
  constexpr int calls = 40;
  std::array<int, 2 * calls> values{};
  std::array<MPI_Request, 2 * calls> requests{};
  for (int call = 0; call < calls; ++call) {
    values[call] = values[calls + call] = call + rank();
    OK(MPI_Iallreduce(MPI_IN_PLACE, &values[call], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                      &requests[call]));
    OK(MPI_Allreduce_init(MPI_IN_PLACE, &values[calls + call], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                          MPI_INFO_NULL, &requests[calls + call]));
  }
  for (int turn = 0; turn < calls; ++turn) {
    OK(MPI_Start(&requests[calls + (turn + 7 * rank()) % calls]));
  }
  OK(MPI_Barrier(MPI_COMM_WORLD));
  OK(MPI_Waitall(2 * calls, requests.data(), MPI_STATUSES_IGNORE));
  for (int call = 0; call < calls; ++call) {
    EXPECT_EQ(values[call], call * ranks() + sum_of_ranks());
    EXPECT_EQ(values[calls + call], values[call]);
    OK(MPI_Request_free(&requests[calls + call]));
  }
}

// A new communicator reduces by messages, and so in segments.
TEST(Ordering, LongSumsOfOddLengthsAreWhole) {
  MPI_Comm communicator = MPI_COMM_NULL;
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &communicator));
  for (const int count : {(1 << 18) + 1, 700001}) {
    std::vector<int> mine(count);
    std::iota(mine.begin(), mine.end(), rank());
    std::vector<int> sums(count);
    OK(MPI_Allreduce(mine.data(), sums.data(), count, MPI_INT, MPI_SUM, communicator));
    OK(MPI_Allreduce(MPI_IN_PLACE, mine.data(), count, MPI_INT, MPI_SUM, communicator));
    int index = 0;
    EXPECT_TRUE(std::ranges::all_of(
        sums, [&](int sum) { return sum == index++ * ranks() + sum_of_ranks(); }));
    EXPECT_TRUE(mine == sums);
  }
  OK(MPI_Comm_free(&communicator));
}

TEST(Ordering, ABarrierMovesMessagesAlongAndTakesNone) {
  MPI_Comm communicator = make_seasoned();
  std::vector<int> in(100000, -1);
  const std::vector<int> out(in.size(), rank());
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_Irecv(in.data(), in.size(), MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &request));
  OK(MPI_Scan(MPI_IN_PLACE, nullptr, 0, MPI_INT, MPI_SUM, communicator));
  for (int sender = 0; sender < ranks(); ++sender) {
    if (sender == rank()) {
      OK(MPI_Ssend(out.data(), out.size(), MPI_INT, (rank() + 1) % ranks(), 0, communicator));
    }
    OK(MPI_Barrier(communicator));
  }
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  EXPECT_EQ(in.back(), (rank() + ranks() - 1) % ranks());
  OK(MPI_Comm_free(&communicator));
}

TEST(Ordering, ARequestOutlivesItsTypeOperationAndCommunicator) {
  MPI_Comm communicator = make_seasoned();
  MPI_Op operation = MPI_OP_NULL;
  OK(MPI_Op_create([](void* in, void* inout, int*,
                      MPI_Datatype*) { static_cast<int*>(inout)[1] += static_cast<int*>(in)[1]; },
                   1, &operation));
  std::array<int, 2> values{0, rank()};
  MPI_Request request = MPI_REQUEST_NULL;
  {
    const Shape pair(Shape::paired);
    OK(MPI_Allreduce_init(MPI_IN_PLACE, values.data(), 1, pair.type, operation, communicator,
                          MPI_INFO_NULL, &request));
  }
  OK(MPI_Op_free(&operation));
  OK(MPI_Comm_free(&communicator));
  OK(MPI_Start(&request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  OK(MPI_Request_free(&request));
  EXPECT_EQ(values[1], sum_of_ranks());
}

// More communicators are busy than may have shared memory, and its owner frees them first.
TEST(Crowd, OfBusyCommunicatorsComesAndGoes) {
  for (int wave = 0; wave < 2; ++wave) {
    std::vector<MPI_Comm> communicators(300);
    for (MPI_Comm& communicator : communicators) {
      communicator = make_seasoned();
    }
    for (MPI_Comm& communicator : communicators) {
      int value = rank() == 0 ? 41 + wave : 0;
      OK(MPI_Bcast(&value, 1, MPI_INT, 0, communicator));
      ASSERT_EQ(value, 41 + wave);
      OK(MPI_Comm_free(&communicator));
    }
  }
}

TEST(Crowd, OfAHundredThousandCommunicatorsEachReduces) {
  std::vector<MPI_Comm> communicators(100000);
  for (MPI_Comm& communicator : communicators) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &communicator));
    int sum = rank();
    OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, communicator));
    ASSERT_EQ(sum, sum_of_ranks());
  }
  for (MPI_Comm& communicator : communicators) {
    OK(MPI_Comm_free(&communicator));
  }
}

void work_on(MPI_Comm parent, int thread) {
  for (int generation = 0; generation < 3; ++generation) {
    MPI_Comm communicator = MPI_COMM_NULL;
    OK(MPI_Comm_dup(parent, &communicator));
    for (int call = 0; call < 30; ++call) {
      std::vector<int> sums(call % 3 == 0 ? 5000 : 3, thread + rank());
      int word = thread * 100 + rank();
      int total = thread + rank();
      std::array<MPI_Request, 2> requests{};
      OK(MPI_Ibcast(&word, 1, MPI_INT, call % ranks(), communicator, &requests.front()));
      OK(MPI_Iallreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, communicator, &requests.back()));
      OK(MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_INT, MPI_SUM, communicator));
      OK(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE));
      ASSERT_EQ(total, thread * ranks() + sum_of_ranks());
      ASSERT_EQ(word, thread * 100 + call % ranks());
      ASSERT_EQ(std::count(sums.begin(), sums.end(), thread * ranks() + sum_of_ranks()),
                std::ssize(sums));
    }
    OK(MPI_Comm_free(&communicator));
  }
}

TEST(Threads, EachRunsCollectivesOnCommunicatorsOfItsOwn) {
  std::array<MPI_Comm, 4> parents{};
  for (MPI_Comm& parent : parents) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &parent));
  }
  std::array<std::thread, parents.size()> threads;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::thread(work_on, parents[thread], thread);
  }
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread].join();
    OK(MPI_Comm_free(&parents[thread]));
  }
}

}  // namespace
}  // namespace weft::test
