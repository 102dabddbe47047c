// The doorbell, with its owner and a waker in one process.
#include "runtime/progress/doorbell.hpp"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

namespace weft {
namespace {

class TheDoorbell : public testing::TestWithParam<bool> {
 protected:
  TheDoorbell() { open_doorbell(memory_.data(), false); }
  ~TheDoorbell() override { close_doorbell(); }

  /// With no time limit of its own. Returns how often it slept.
  int sleep_until_news() {
    for (int sleeps = 0;; ++sleeps) {
      arm_doorbell(GetParam());
      const bool found = news.load(std::memory_order_acquire);
      if (std::vector<pollfd> descriptors; !found) {
        block_on_doorbell(descriptors, forever);
      }
      disarm_doorbell();
      if (found) {
        return sleeps;
      }
    }
  }

  std::atomic<bool> news = false;

 private:
  alignas(doorbell_size) std::array<std::byte, doorbell_size> memory_{};
};

/// So news is seen even if its waker found the owner awake, and its store then took very long.
TEST_P(TheDoorbell, TheFirstSleepEndsWithoutARing) {
  arm_doorbell(GetParam());
  std::vector<pollfd> descriptors;
  block_on_doorbell(descriptors, forever);
  disarm_doorbell();
  EXPECT_NE(own_doorbell().attention, 0U) << "wakers must go on running their fence";
}

TEST_P(TheDoorbell, ARingEndsALongSleepAndLaterWakersRunNoFence) {
  std::jthread waker([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    news = true;
    ring_doorbell(&own_doorbell());
  });
  EXPECT_LE(sleep_until_news(), 5);
  waker.join();
  ring_doorbell(&own_doorbell());
  EXPECT_EQ(own_doorbell().attention, 0U);
}

INSTANTIATE_TEST_SUITE_P(OnFutexAndSocket, TheDoorbell, testing::Bool());

}  // namespace
}  // namespace weft
