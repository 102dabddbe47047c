// What a receiver asks of a sender while it fetches a long message. A pair has one of these for
// each direction, since a receiver finishes one message before it begins the next.
#pragma once

#include <atomic>
#include <cstdint>

#include "remote_memory.hpp"

namespace weft::shm {

/// The chunks of a message that nobody has claimed. The receiver takes them from the front and the
/// sender from the back, so each mostly copies the same half as last time, which its cache holds.
struct alignas(std::uint64_t) ChunkRange {
  std::uint32_t front;
  std::uint32_t back;
};

struct Transfer {
  /// One more than the number of an offer that the receiver waits to see staged, or 0.
  std::atomic<std::uint32_t> wanted;

  // The rest is for a single copy.
  std::atomic<ChunkRange> unclaimed;
  /// How many of its chunks the sender is done with, and whether it failed at one.
  std::atomic<std::uint32_t> helped;
  std::atomic<bool> help_failed;

  // The receiver writes these before it opens the range. The sender reads them only while it holds
  // a chunk, and the receiver waits for that chunk before it writes them again.
  std::uint64_t offer;
  std::uint64_t chunk_size;
  MemoryDescription destination;
};

}  // namespace weft::shm
