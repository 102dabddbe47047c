// A process's stage is the shared memory through which its long messages pass when they are copied
// twice. One serves all its receivers, so its size does not follow their number. A message has a
// window of the stage, which the sender fills and the receiver drains, round and round.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "ring.hpp"

namespace weft::shm {

/// How far one message has come. Each word has one writer, until the sender zeroes them all.
struct Passage {
  /// In `taken`, once the receiver has no more use for the window.
  static constexpr std::uint64_t all = UINT64_MAX;

  /// The sender's. The bytes from `taken` up to here are in the window.
  alignas(line_pair_size) std::atomic<std::uint64_t> staged;
  /// Valid once `staged` is above 0.
  std::uint32_t window_offset;

  /// The receiver's. It may pass `staged`, when the receiver fetches bytes by a single copy.
  alignas(line_pair_size) std::atomic<std::uint64_t> taken;
  /// What the receiver's part took, if the sender has asked and it is a fair sample.
  std::atomic<std::int64_t> nanoseconds;
};

struct Stage {
  /// Windows are made of blocks, and are filled and drained by at most a block at a time.
  static constexpr std::uint64_t block_size = std::uint64_t{32} << 10;
  static constexpr int blocks = 64;
  /// Byte `n` of a message lies at `n % longest_window` in its window.
  static constexpr std::uint64_t longest_window = 8 * block_size;
  /// Further messages that are under way at once take a single copy.
  static constexpr std::uint32_t passage_count = 4096;

  /// How many bytes from `offset` on lie in the same block.
  static std::uint64_t rest_of_block(std::uint64_t offset) {
    return block_size - offset % block_size;
  }
  std::byte* place_of(const Passage& passage, std::uint64_t offset) {
    return &data[passage.window_offset + offset % longest_window];
  }

  std::array<std::byte, blocks * block_size> data;
  std::array<Passage, passage_count> passages;
};

}  // namespace weft::shm
