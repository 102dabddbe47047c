// btl_shm's ring, with both ends in one process.
#include "components/btl_shm/ring.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <thread>

namespace weft::shm {
namespace {

constexpr RingShape shape{.slots = 32, .data_size = 4096};

/// An end whose counts start anywhere, as they would after much traffic.
template <class End>
struct Aged : End {
  Aged(void* memory, Position start) : End(memory, shape) {
    this->position_ = this->reported_ = start;
    this->head_->consumed = start;
    for (Slot& slot : std::span(this->slots_, shape.slots)) {
      slot.flag = start.frames;
    }
  }
};

/// Frames are numbered, and each one's kind, header and payload follow from its number.
class Ring {
 public:
  explicit Ring(Position start = {})
      : writer_(memory_.get(), start), reader_(memory_.get(), start) {}

  bool write(std::uint32_t size) {
    std::byte* room = writer_.reserve(size);
    if (room == nullptr) {
      return false;
    }
    for (std::uint32_t index = 0; index < size; ++index) {
      room[index] = byte_of(written_, index);
    }
    writer_.commit(written_ % 256, {{written_, size}}, size);
    ++written_;
    return true;
  }

  /// Returns whether there was a frame.
  bool read() {
    if (!reader_.has_frame()) {
      return false;
    }
    const Frame frame = reader_.take();
    bool sound = frame.kind == read_ % 256 && frame.header.words[0] == read_ &&
                 frame.header.words[1] == frame.size &&
                 reinterpret_cast<std::uintptr_t>(frame.payload) % 8 == 0;
    for (std::uint32_t index = 0; sound && index < frame.size; ++index) {
      sound = frame.payload[index] == byte_of(read_, index);
    }
    EXPECT_TRUE(sound) << "frame " << read_;
    ++read_;
    wakes += reader_.report_is_due() && reader_.report() ? 1 : 0;
    return true;
  }

  int fill(std::uint32_t size) {
    int frames = 0;
    while (write(size)) {
      ++frames;
    }
    return frames;
  }
  int drain() {
    int frames = 0;
    while (read()) {
      ++frames;
    }
    return frames;
  }

  /// How often the reader was told to ring the writer's doorbell.
  std::atomic<int> wakes = 0;

 private:
  static std::byte byte_of(std::uint64_t frame, std::uint32_t index) {
    return static_cast<std::byte>(frame * 7 + index);
  }

  std::unique_ptr<void, decltype(&std::free)> memory_{
      std::memset(std::aligned_alloc(4096, shape.footprint()), 0, shape.footprint()), std::free};
  Aged<RingWriter> writer_;
  Aged<RingReader> reader_;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
};

std::uint32_t draw_size(std::mt19937& chance) {
  return chance() % (chance() % 2 == 0 ? 2 * Slot::payload_capacity : shape.max_payload() + 1);
}

TEST(Ring, ShortFramesFillTheSlotsAndAQuarterFreesTheWriter) {
  Ring ring;
  EXPECT_FALSE(ring.read());
  EXPECT_EQ(ring.fill(Slot::payload_capacity), 32);
  for (int frame = 0; frame < 8; ++frame) {
    EXPECT_FALSE(ring.write(0));
    EXPECT_EQ(ring.wakes, 0);
    ASSERT_TRUE(ring.read());
  }
  EXPECT_EQ(ring.wakes, 1);
  EXPECT_EQ(ring.fill(0), 8);
  EXPECT_EQ(ring.drain(), 32);
}

TEST(Ring, LongFramesFillTheDataAreaAndLeaveRoomForShortOnes) {
  Ring ring;
  EXPECT_EQ(ring.fill(1000), 4);
  EXPECT_FALSE(ring.write(Slot::payload_capacity + 1));
  EXPECT_EQ(ring.fill(Slot::payload_capacity), 28);
  EXPECT_EQ(ring.drain(), 32);
}

TEST(Ring, AnEmptyRingAlwaysTakesTheLongestFrame) {
  std::mt19937 chance(1);
  Ring ring;
  for (int round = 0; round < 1000; ++round) {
    ASSERT_TRUE(ring.write(draw_size(chance)));
    ASSERT_EQ(ring.drain(), 1);
    ASSERT_TRUE(ring.write(shape.max_payload()));
    ASSERT_EQ(ring.drain(), 1);
  }
}

TEST(Ring, FramesSurviveTheWrappingOfBothCounts) {
  std::mt19937 chance(2);
  Ring ring({.frames = 0U - 1000, .data = 0U - 50 * shape.data_size});
  int written = 0;
  int read = 0;
  while (written < 4000) {
    for (auto burst = chance() % 40; burst > 0 && ring.write(draw_size(chance)); --burst) {
      ++written;
    }
    for (auto burst = chance() % 40; burst > 0 && ring.read(); --burst) {
      ++read;
    }
  }
  EXPECT_EQ(read + ring.drain(), written);
}

/// The writer tries again only when it is woken, so a lost wake-up would leave it waiting.
TEST(Ring, AWriterThatFindsNoRoomIsWokenByAnotherThread) {
  constexpr int frames = 5000;
  Ring ring;
  std::atomic<int> published = 0;
  const std::jthread writer([&] {
    std::mt19937 chance(3);
    for (int frame = 0; frame < frames; ++frame) {
      const std::uint32_t size = draw_size(chance);
      for (int seen = ring.wakes; !ring.write(size); seen = ring.wakes) {
        ring.wakes.wait(seen);
      }
      // Relaxed, so that only the ring orders the payloads.
      published.store(frame + 1, std::memory_order_relaxed);
      published.notify_one();
    }
  });
  for (int frame = 0; frame < frames; ++frame) {
    while (!ring.read()) {
      published.wait(std::min(frame, published.load(std::memory_order_relaxed)),
                     std::memory_order_relaxed);
    }
    ring.wakes.notify_one();
  }
  EXPECT_FALSE(ring.read());
}

}  // namespace
}  // namespace weft::shm
