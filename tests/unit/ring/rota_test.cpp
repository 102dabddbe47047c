// Dormant rings, with the senders and the reader in one process.
#include "components/btl_shm/rota.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <random>

namespace weft::shm {
namespace {

class TheRota : public testing::Test {
 protected:
  static constexpr std::uint32_t senders = 130;
  static constexpr RingShape small{.slots = 32, .data_size = 4096};
  /// Enough for any idle ring to go dormant.
  static constexpr int long_rest = Rota::most_patience + Rota::reviews_of_grace + 2;

  struct Line {
    explicit Line(std::uint32_t number) : ring{RingReader(memory.get(), small), number} {}

    std::unique_ptr<void, decltype(&std::free)> memory{
        std::memset(std::aligned_alloc(4096, small.footprint()), 0, small.footprint()), std::free};
    RingWriter writer{memory.get(), small};
    Rota::Ring ring;
  };

  TheRota() {
    rota_counts = {};
    for (std::uint32_t number = 0; number < senders; ++number) {
      rota.add(lines.emplace_back(number).ring);
    }
  }

  void store_frame(std::uint32_t number) {
    ASSERT_NE(lines[number].writer.reserve(0), nullptr);
    lines[number].writer.commit(0, {}, 0);
  }
  void call_if_wanted(std::uint32_t number) {
    calls |= lines[number].writer.take_wish_for_call() ? Rota::call_of(number) : 0;
  }
  void send(std::uint32_t number) {
    store_frame(number);
    call_if_wanted(number);
  }

  /// Returns the rings of the frames that it read.
  std::vector<std::uint32_t> turn(bool stop_at_first = false) {
    std::vector<std::uint32_t> read;
    rota.answer(std::exchange(calls, 0));
    rota.take_turn([&](Rota::Ring& ring) {
      ring.reader.take();
      ring.reader.report();
      read.push_back(ring.number);
      return stop_at_first;
    });
    return read;
  }
  /// Returns how many frames it read.
  std::size_t pass_reviews(int reviews) {
    std::size_t frames = 0;
    for (int left = reviews * Rota::turns_per_review; left > 0; --left) {
      frames += turn().size();
    }
    return frames;
  }

  std::deque<Line> lines;
  Rota rota;
  std::uint64_t calls = 0;
};

TEST_F(TheRota, PollsOnlyTheRingsInUse) {
  EXPECT_EQ(rota_counts.polled_rings, senders);
  for (int review = 0; review < 1 + Rota::reviews_of_grace; ++review) {
    send(7);
    send(100);
    EXPECT_EQ(pass_reviews(1), 2U);
  }
  EXPECT_EQ(rota_counts.polled_rings, 2U);
  EXPECT_EQ(rota_counts.wakings, 0U);
}

TEST_F(TheRota, ACallWakesItsRingAloneInTheNextTurn) {
  pass_reviews(long_rest);
  EXPECT_EQ(rota_counts.polled_rings, 0U);
  send(1 + Rota::call_groups);
  EXPECT_EQ(turn(), std::vector{1 + Rota::call_groups});
  EXPECT_EQ(rota_counts.polled_rings, 1U);
  send(1 + Rota::call_groups);
  EXPECT_EQ(calls, 0U);
}

TEST_F(TheRota, AFrameIsReadInOneTurnAtEveryAgeOfItsRing) {
  std::mt19937 chance(1);
  for (int round = 0; round < 400; ++round) {
    for (auto idle = chance() % (2 * Rota::turns_per_review); idle > 0; --idle) {
      ASSERT_TRUE(turn().empty());
    }
    const auto number = static_cast<std::uint32_t>(chance() % (round % 2 == 0 ? 4 : senders));
    send(number);
    ASSERT_EQ(turn(), std::vector{number});
  }
  EXPECT_GT(rota_counts.wakings, 100U);
}

TEST_F(TheRota, AFrameWhoseSenderMissedTheFlagIsStillFound) {
  pass_reviews(long_rest);
  store_frame(90);
  EXPECT_EQ(pass_reviews(senders), 1U);

  EXPECT_FALSE(rota.wake_any_with_frames());
  store_frame(5);
  EXPECT_TRUE(rota.wake_any_with_frames());
  EXPECT_EQ(turn(), std::vector{5U});
}

TEST_F(TheRota, ALateCallForAFrameThatWasReadDoesNotHideTheNext) {
  store_frame(3);
  EXPECT_EQ(pass_reviews(long_rest), 1U);
  call_if_wanted(3);
  pass_reviews(long_rest);
  send(3);
  EXPECT_EQ(turn(), std::vector{3U});
}

TEST_F(TheRota, ASenderWithLongPausesSoonStaysPolled) {
  for (int round = 0; round < 20; ++round) {
    send(0);
    EXPECT_EQ(pass_reviews(12), 1U);
  }
  EXPECT_EQ(rota_counts.wakings, 4U);
}

TEST_F(TheRota, TurnsThatEndEarlyStarveNobody) {
  store_frame(8);
  store_frame(8);
  store_frame(9);
  store_frame(9);
  const std::vector<std::uint32_t> first = turn(true);
  EXPECT_NE(turn(true), first);
  EXPECT_EQ(turn(true), first);
}

TEST_F(TheRota, RingsLeaveWhetherPolledOrDormant) {
  pass_reviews(long_rest);
  for (const std::uint32_t number : {1, 2, 3}) {
    send(number);
  }
  EXPECT_EQ(turn().size(), 3U);
  for (const std::uint32_t number : {2, 50, 1}) {
    rota.remove(lines[number].ring);
    EXPECT_FALSE(rota.has(number));
  }
  send(50);
  send(3);
  EXPECT_EQ(turn(), std::vector{3U});
  EXPECT_EQ(rota_counts.polled_rings, 1U);
}

}  // namespace
}  // namespace weft::shm
