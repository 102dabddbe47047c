// The short operations that the core carries out by itself, where osc_sm gives it views.
#include <array>
#include <numeric>

#include "counter.hpp"
#include "support/checking.hpp"
#include "test_window.hpp"

namespace weft::test {
namespace {

class DirectAccess : public testing::Test {
 protected:
  void SetUp() override {
    if (hint_of(window, "weft_osc") != "sm") {
      GTEST_SKIP() << "the osc gives no views";
    }
    if (is_checked()) {
      GTEST_SKIP() << "mpi_check uses no views";
    }
  }

  static constexpr int cells = 4000;
  const TestWindow window{Flavor::allocate, cells * sizeof(long)};
};

TEST_F(DirectAccess, CarriesShortPutsAndGetsAndLeavesTheRest) {
  const Counter by_osc("osc_sm_operations");
  const LockAll epoch(window);
  for (const int count : {1, 3, 1024, 1025}) {
    std::vector<long> sent(count);
    std::iota(sent.begin(), sent.end(), 1000L * rank() + count);
    const Committed whole(MPI_Type_contiguous, count, MPI_LONG);
    std::vector<long> back(count + 1, -1);
    OK(MPI_Put(sent.data(), count, MPI_LONG, next_rank(), 8, count, MPI_LONG, window));
    OK(MPI_Win_flush(next_rank(), window));
    OK(MPI_Get(back.data(), 1, whole, next_rank(), 8, count, MPI_LONG, window));
    OK(MPI_Win_flush_local(next_rank(), window));
    sent.push_back(-1);
    EXPECT_EQ(back, sent);
    window.settle();
    EXPECT_EQ(window.own<long>()[count], 1000L * previous_rank() + 2 * count - 1);
    EXPECT_EQ(window.own<long>()[0] | window.own<long>()[count + 1], 0);
    EXPECT_EQ(by_osc.value(), count <= 1024 ? 0 : 2);
    window.settle();
  }
}

/// Nobody else updates the rank, so no update has to be left to the osc.
TEST_F(DirectAccess, CarriesUpdatesOfEveryKind) {
  const Counter by_osc("osc_sm_operations");
  const LockAll epoch(window);
  const int target = next_rank();
  const int minus_two = -2;
  const int five = 5;
  std::array<int, 4> seen{};
  OK(MPI_Accumulate(&minus_two, 1, MPI_INT, target, 4, 1, MPI_INT, MPI_SUM, window));
  OK(MPI_Fetch_and_op(&five, &seen[0], MPI_INT, target, 4, MPI_PROD, window));
  OK(MPI_Compare_and_swap(&five, &minus_two, &seen[1], MPI_INT, target, 4, window));
  seen[2] = -10;
  OK(MPI_Compare_and_swap(&five, &seen[2], &seen[2], MPI_INT, target, 4, window));
  OK(MPI_Fetch_and_op(nullptr, &seen[3], MPI_INT, target, 4, MPI_NO_OP, window));
  const std::array halves{0.5, 1.5};
  std::array<double, 2> before{};
  OK(MPI_Accumulate(halves.data(), 2, MPI_DOUBLE, target, 16, 2, MPI_DOUBLE, MPI_REPLACE, window));
  OK(MPI_Get_accumulate(halves.data(), 1, MPI_DOUBLE, before.data(), 1, MPI_DOUBLE, target, 24, 1,
                        MPI_DOUBLE, MPI_SUM, window));
  OK(MPI_Win_flush(target, window));
  window.settle();
  EXPECT_EQ(seen, (std::array{-2, -10, -10, 5}));
  EXPECT_EQ(before, (std::array{1.5, 0.0}));
  EXPECT_EQ(window.own<int>()[0] | window.own<int>()[2], 0);
  EXPECT_EQ(window.own<double>()[3], 2.0);
  EXPECT_EQ(by_osc.value(), 0);
}

TEST_F(DirectAccess, IsAtomicAgainstTheUpdatesOfTheOsc) {
  constexpr long rounds = 2000;
  const Counter by_osc("osc_sm_operations");
  const LockAll epoch(window);
  const std::vector<long> ones(cells, 1);
  long swapped = 0;
  for (long round = 0; round < rounds; ++round) {
    long seen = 0;
    long found = 0;
    OK(MPI_Accumulate(ones.data(), cells, MPI_LONG, 0, 0, cells, MPI_LONG, MPI_SUM, window));
    OK(MPI_Fetch_and_op(ones.data(), &seen, MPI_LONG, 0, 0, MPI_SUM, window));
    OK(MPI_Win_flush(0, window));
    const long expected = seen + 1;
    const long next = seen + 2;
    OK(MPI_Compare_and_swap(&next, &expected, &found, MPI_LONG, 0, 0, window));
    OK(MPI_Win_flush(0, window));
    swapped += found == expected ? 1 : 0;
  }
  EXPECT_GE(by_osc.value(), rounds);
  OK(MPI_Allreduce(MPI_IN_PLACE, &swapped, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD));
  window.settle();
  EXPECT_EQ(*window.own<long>(), rank() == 0 ? 2 * rounds * ranks() + swapped : 0);
}

}  // namespace
}  // namespace weft::test
