// Long puts and gets, often enough for every way of copying them to have its turn.
#include <algorithm>
#include <numeric>

#include "test_window.hpp"

namespace weft::test {
namespace {

constexpr int most_cells = 100'003;

/// It differs from round to round, and from rank to rank.
std::vector<int> run_of(int origin, int round) {
  std::vector<int> cells((round % 2 == 0 ? most_cells : 5'003) - round);
  std::iota(cells.begin(), cells.end(), 1'000'000 * origin + round);
  return cells;
}

void put_run(const TestWindow& window, const std::vector<int>& cells) {
  OK(MPI_Put(cells.data(), cells.size(), MPI_INT, next_rank(), window.at(next_rank(), 4),
             cells.size(), MPI_INT, window));
}

void expect_run(const TestWindow& window, int round) {
  const std::vector<int> expected = run_of(previous_rank(), round);
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), window.own<int>() + 1)) << round;
  EXPECT_EQ(window.own<int>()[0] | window.own<int>()[most_cells + 1], 0);
}

ON_EVERY_FLAVOR(LongTransfers);

TEST_P(LongTransfers, HaveArrivedAfterAFlushOrARequest) {
  const TestWindow window(GetParam(), (most_cells + 2) * sizeof(int));
  const LockAll epoch(window);
  for (int round = 0; round < 24; ++round) {
    std::vector<int> cells = run_of(rank(), round);
    put_run(window, cells);
    OK(MPI_Win_flush_local(next_rank(), window));
    std::ranges::fill(cells, -1);
    OK(MPI_Win_flush(next_rank(), window));
    MPI_Request request = MPI_REQUEST_NULL;
    OK(MPI_Rget(cells.data(), cells.size(), MPI_INT, next_rank(), window.at(next_rank(), 4),
                cells.size(), MPI_INT, window, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_TRUE(cells == run_of(rank(), round)) << round;
    window.settle();
    expect_run(window, round);
    window.settle();
  }
}

/// Each takes memory on both ranks until it is over.
TEST_P(LongTransfers, DoNotPileUpUntilAFlush) {
  constexpr int count = 17'000;
  const TestWindow window(GetParam(), count * sizeof(int));
  std::fill_n(window.own<int>(), count, 7);
  const LockAll epoch(window);
  window.settle();
  if (rank() == 0) {
    std::vector<std::vector<int>> runs(300, std::vector<int>(count));
    for (std::vector<int>& run : runs) {
      OK(MPI_Get(run.data(), count, MPI_INT, next_rank(), window.at(next_rank(), 0), count, MPI_INT,
                 window));
    }
    const std::vector<int> expected(count, 7);
    EXPECT_GE(std::ranges::count(runs, expected), std::ssize(runs) - 256);
    OK(MPI_Win_flush(next_rank(), window));
    EXPECT_EQ(std::ranges::count(runs, expected), std::ssize(runs));
  }
  window.settle();
}

TEST_P(LongTransfers, HaveArrivedAfterAWaitOrAnUnlock) {
  const TestWindow window(GetParam(), (most_cells + 2) * sizeof(int));
  MPI_Group origins = group_of({previous_rank()});
  MPI_Group targets = group_of({next_rank()});
  for (int round = 0; round < 16; ++round) {
    const std::vector<int> cells = run_of(rank(), round);
    if (round % 4 < 2) {
      OK(MPI_Win_post(origins, 0, window));
      OK(MPI_Win_start(targets, 0, window));
      put_run(window, cells);
      OK(MPI_Win_complete(window));
      OK(MPI_Win_wait(window));
    } else {
      OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, window));
      put_run(window, cells);
      OK(MPI_Win_unlock(next_rank(), window));
      window.settle();
    }
    expect_run(window, round);
    window.settle();
  }
  OK(MPI_Group_free(&origins));
  OK(MPI_Group_free(&targets));
}

}  // namespace
}  // namespace weft::test
