// When btl_ucx takes a run of sends for a burst.
#include "components/btl_ucx/burst.hpp"

#include <gtest/gtest.h>

namespace weft::ucx {
namespace {

/// How many frames go alone in that turn before a burst begins, or 0 if none does.
int frames_before_burst(Burst& burst, std::uint32_t turn) {
  for (int frames = 1; frames <= 1000; ++frames) {
    if (burst.begins(turn)) {
      return frames;
    }
  }
  return 0;
}

TEST(Bursts, NeverBeginWhileProgressComesBetweenTheFrames) {
  Burst burst;
  for (std::uint32_t frame = 0; frame < 1000; ++frame) {
    EXPECT_FALSE(burst.begins(frame / 31));
  }
}

TEST(Bursts, BeginAgainAfterOneThatBundledSeveralFrames) {
  Burst burst;
  EXPECT_EQ(frames_before_burst(burst, 1), 32);
  burst.note_bundled();
  burst.note_bundled();
  burst.end();
  EXPECT_EQ(frames_before_burst(burst, 2), 32);
}

TEST(Bursts, AreTriedOnceInARunOfBlockingSends) {
  Burst burst;
  EXPECT_EQ(frames_before_burst(burst, 1), 32);
  burst.note_bundled();
  burst.end();
  EXPECT_EQ(frames_before_burst(burst, 2), 0);
  EXPECT_EQ(frames_before_burst(burst, 3), 32);
}

}  // namespace
}  // namespace weft::ucx
