// coll_shm's tree. Needs settings under which this job gets one of several levels.
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

#include "scenario.hpp"
#include "window/counter.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

TEST(Tree, GivesEveryRootTheBitsOfAnAllreduceThatReadsEverySlot) {
  MPI_Comm all = make_seasoned();
  const Counter calls("coll_shm_tree_calls");
  std::mt19937 own(rank());
  for (const int count : {1, 7, 500}) {
    std::vector<double> mine(count);
    for (double& value : mine) {
      value = std::ldexp(static_cast<double>(own()) / 3, static_cast<int>(own() % 30));
    }
    std::vector<double> expected(count);
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Iallreduce(mine.data(), expected.data(), count, MPI_DOUBLE, MPI_SUM, all, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int root = 0; root < ranks(); ++root) {
      std::vector<double> sums(count);
      OK(MPI_Reduce(mine.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, root, all));
      EXPECT_TRUE(rank() != root || sums == expected) << count;
    }
    OK(MPI_Allreduce(MPI_IN_PLACE, mine.data(), count, MPI_DOUBLE, MPI_SUM, all));
    EXPECT_TRUE(mine == expected) << count;
  }
  EXPECT_EQ(calls.value(), 3 * (ranks() + 1));
  OK(MPI_Comm_free(&all));
}

// The givers run out of room and fall asleep, and only the late rank can wake them.
TEST(Tree, WakesRanksThatHaveRunAheadOfALateOne) {
  MPI_Comm all = make_seasoned();
  for (const int late : {0, 2, ranks() - 1}) {
    std::this_thread::sleep_for(rank() == late ? 30ms : 0ms);
    for (int call = 0; call < 150; ++call) {
      int value = rank() == 1 ? call : -1;
      OK(MPI_Bcast(&value, 1, MPI_INT, 1, all));
      ASSERT_EQ(value, call);
    }
    std::this_thread::sleep_for(rank() == late ? 30ms : 0ms);
    for (int call = 0; call < 150; ++call) {
      int sum = 0;
      OK(MPI_Reduce(&call, &sum, 1, MPI_INT, MPI_SUM, 3, all));
      ASSERT_EQ(sum, rank() == 3 ? call * ranks() : 0);
    }
    std::vector<int> blocks(ranks());
    blocks[rank()] = late + rank();
    OK(MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, blocks.data(), 1, MPI_INT, all));
    for (int other = 0; other < ranks(); ++other) {
      EXPECT_EQ(blocks[other], late + other);
    }
  }
  OK(MPI_Comm_free(&all));
}

// The long sum does not take the tree.
TEST(Tree, TellsEveryRankOfOneThatIsInAnotherCall) {
  MPI_Comm all = make_seasoned();
  const Counter calls("coll_shm_tree_calls");
  std::vector<int> values(20000);
  for (int odd = 0; odd < ranks(); ++odd) {
    for (const int count : {-1, 2, 20000}) {
      std::this_thread::sleep_for((rank() == odd) == (odd % 2 == 0) ? 2ms : 0ms);
      const int code = rank() == odd && count < 0
                           ? MPI_Barrier(all)
                           : MPI_Allreduce(MPI_IN_PLACE, values.data(), rank() == odd ? count : 1,
                                           MPI_INT, MPI_SUM, all);
      EXPECT_NE(error_text(code).find("matching amounts of data"), std::string::npos)
          << error_text(code);
    }
    int sum = 1;
    OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, all));
    EXPECT_EQ(sum, ranks());
  }
  EXPECT_EQ(calls.value(), 4 * ranks() - 1);
  OK(MPI_Comm_free(&all));
}

}  // namespace
}  // namespace weft::test
