// When btl_ucx leaves its sockets alone, against a clock that the test moves.
#include "components/btl_ucx/moderation.hpp"

#include <gtest/gtest.h>

namespace weft::ucx {
namespace {

using namespace std::chrono_literals;

struct SteppedClock {
  using duration = std::chrono::nanoseconds;
  using time_point = std::chrono::time_point<SteppedClock>;
  static time_point now() { return time; }
  static inline time_point time;
};

class Moderating : public testing::Test {
 protected:
  /// Each read brings `messages` from `sender`, and comes `gap` after the last.
  void read(int reads, SteppedClock::duration gap, int messages = 1, std::size_t size = 8,
            const char* sender = &first_peer) {
    for (; reads > 0; --reads) {
      SteppedClock::time += gap;
      for (int message = 0; message < messages; ++message) {
        moderation.note_arrival(sender, size);
      }
      moderation.note_read();
    }
  }

  static inline char first_peer = 0;
  static inline char second_peer = 0;
  Moderation<SteppedClock> moderation;
};

TEST_F(Moderating, PausesForALittleOverOneGapOnceAStreamIsLong) {
  read(15, 8us);
  EXPECT_FALSE(moderation.pauses());
  read(1, 8us);
  SteppedClock::time += 9us;
  EXPECT_TRUE(moderation.pauses());
  SteppedClock::time += 1us;
  EXPECT_FALSE(moderation.pauses());
  read(1, 0us, 0);
  EXPECT_FALSE(moderation.pauses()) << "after a read that brought nothing";
}

TEST_F(Moderating, ASendEndsThePauseAndTheStream) {
  read(100, 5us);
  ASSERT_TRUE(moderation.pauses());
  moderation.end_stream();
  EXPECT_FALSE(moderation.pauses());
  read(15, 5us);
  EXPECT_FALSE(moderation.pauses());
}

TEST_F(Moderating, LeavesOtherTrafficAlone) {
  read(100, 50us);
  EXPECT_FALSE(moderation.pauses()) << "a slow stream";
  read(100, 5us, 1, 100'000);
  EXPECT_FALSE(moderation.pauses()) << "long messages";
  read(100, 50us, 10);
  EXPECT_FALSE(moderation.pauses()) << "a reader that is behind";
  for (int turn = 0; turn < 50; ++turn) {
    read(1, 5us, 1, 8, &second_peer);
    read(1, 5us);
  }
  EXPECT_FALSE(moderation.pauses()) << "two senders";
}

}  // namespace
}  // namespace weft::ucx
