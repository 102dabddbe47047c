// The copy engine's kernels, and its choices under costs that the tests make up.
#include <gtest/gtest.h>

#include <numeric>
#include <vector>
#include <weft/copy/engine.hpp>

namespace weft {
namespace {

struct Costs {
  float two;
  float single;
};

/// Returns how many of the turns went to a single copy.
int play(Contest<Copies, 8>& contest, int turns, Costs costs) {
  int singles = 0;
  for (int turn = 0; turn < turns; ++turn) {
    const auto [way, timed] = contest.next();
    singles += way == Copies::single ? 1 : 0;
    if (timed) {
      contest.note(way, way == Copies::single ? costs.single : costs.two);
    }
  }
  return singles;
}

TEST(Contest, FindsTheQuickerWayWithinAFewTurns) {
  Contest<Copies, 8> contest;
  EXPECT_EQ(play(contest, 6, {.two = 3, .single = 1}), 3);
  EXPECT_EQ(play(contest, 20, {.two = 3, .single = 1}), 20);
}

TEST(Contest, LosesUnderOnePerCentToTrials) {
  for (const float slower : {1.2F, 2.0F, 5.0F}) {
    Contest<Copies, 8> contest;
    const int singles = play(contest, 100'000, {.two = 1, .single = slower});
    EXPECT_GT(singles, 10);
    EXPECT_LT(static_cast<float>(singles) * (slower - 1), 1000);
  }
}

TEST(Contest, LeavesAWayThatHasSlowedWithoutWaitingForATrial) {
  Contest<Copies, 8> contest;
  play(contest, 5000, {.two = 1, .single = 2});
  EXPECT_GT(play(contest, 100, {.two = 4, .single = 2}), 80);
}

TEST(Contest, ComesBackToAWayThatHasQuickened) {
  Contest<Copies, 8> contest;
  play(contest, 5000, {.two = 4, .single = 2});
  play(contest, 600, {.two = 1, .single = 2});
  EXPECT_LE(play(contest, 100, {.two = 1, .single = 2}), 3);
}

TEST(Contest, IgnoresOneSlowTurn) {
  Contest<Copies, 8> contest;
  play(contest, 5000, {.two = 1, .single = 2});
  contest.note(Copies::two, 1000);
  EXPECT_LE(play(contest, 100, {.two = 1, .single = 2}), 3);
}

TEST(CopyChooser, KeepsFreshAndUnchangedDataApart) {
  CopyChooser chooser;
  std::vector<long> fresh(20'000);
  std::vector<long> unchanged(20'000, 7);
  std::array<int, 2> singles{};
  for (long turn = 0; turn < 200; ++turn) {
    std::ranges::fill(fresh, turn);
    for (std::vector<long>* data : {&fresh, &unchanged}) {
      const weft_run run{data->data(), data->size() * sizeof(long)};
      const CopyChooser::Choice choice = chooser.choose({&run, 1}, run.size);
      singles.at(data == &fresh ? 0 : 1) += choice.copies == Copies::single ? 1 : 0;
      if (choice.timed) {
        // A single copy seems a little quicker, which only unchanged data may believe.
        chooser.note(choice, choice.copies == Copies::single ? 8000 : 10'000);
      }
    }
  }
  EXPECT_LT(singles[0], 20);
  EXPECT_GT(singles[1], 180);
}

TEST(StoreChooser, CopiesExactlyAtEveryAlignmentInEitherWay) {
  std::vector<unsigned char> source(300'000);
  std::iota(source.begin(), source.end(), 1);
  for (const std::optional<Stores> way :
       {std::optional<Stores>(), {Stores::cached}, {Stores::streaming}}) {
    StoreChooser chooser(way);
    std::size_t streamed = 0;
    for (const std::size_t size : {0, 1, 4095, 4096, 4159, 8193, 65'536, 131'073, 270'001}) {
      for (std::size_t shift = 0; shift < 66; shift += 5) {
        std::vector<unsigned char> expected(size + 200);
        std::copy_n(&source[shift / 2], size, &expected[shift]);
        std::vector<unsigned char> result(expected.size());
        streamed += chooser.copy(&result[shift], &source[shift / 2], size);
        ASSERT_EQ(result, expected) << size << " bytes at " << shift;
      }
    }
    EXPECT_EQ(streamed == 0, way == Stores::cached);
  }
}

}  // namespace
}  // namespace weft
