// A process's stage is the shared memory through which its long messages pass when they are copied
// twice. One serves all its receivers, so its size does not follow their number. A message has a
// window of the stage, which the sender fills and the receiver drains, round and round. The cells
// that the process has made lie here too.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstdint>
#include <optional>

#include "ring.hpp"

namespace weft::shm {

/// Names a cell (see cells.hpp), as the process that holds the name sees it.
struct Cell {
  static constexpr std::uint16_t per_stage = 128;
  static constexpr std::uint32_t size = 32 << 10;
  /// Fewer lines than this are fetched all at once, wherever they are.
  static constexpr std::uint32_t shortest = 768;

  static bool suits(std::size_t payload) { return payload >= shortest && payload <= size; }
  bool is_own() const { return number < per_stage; }
  Cell as_the_peer_sees_it() const { return {static_cast<std::uint16_t>(number ^ per_stage)}; }

  /// The cells of the peer's stage are counted after our own.
  std::uint16_t number;
};

/// Flipping a cell's bit whenever it is passed leaves a record that two sides can compare.
using CellParity = std::bitset<2 * Cell::per_stage>;

/// Byte `n` of a message lies at `n % longest_window` in its window.
inline constexpr std::uint64_t longest_window = std::uint64_t{256} << 10;

/// How far one message has come. Each word has one writer, until the sender zeroes them all.
struct Passage {
  /// In `taken`, once the receiver has no more use for the window.
  static constexpr std::uint64_t all = UINT64_MAX;

  /// The sender's. The bytes from `taken` up to here are in the window.
  alignas(line_pair_size) std::atomic<std::uint64_t> staged;
  /// Valid once `staged` is above 0.
  std::uint32_t window_offset;
  /// For each block of the window: the cell that has taken its place, if any.
  std::array<std::optional<Cell>, longest_window / Cell::size> cells;

  /// The receiver's: whole blocks, or `all`. It may pass `staged`, by way of a single copy.
  alignas(line_pair_size) std::atomic<std::uint64_t> taken;
  /// What the receiver's part took, if the sender has asked and it is a fair sample.
  std::atomic<std::int64_t> nanoseconds;
  /// The cells that it has kept, in the sender's names. The sender reads this at the withdrawal.
  CellParity kept;

  std::optional<Cell>& cell_at(std::uint64_t offset) {
    return cells[offset % longest_window / Cell::size];
  }
};

struct Stage {
  /// Windows are made of blocks, and are filled and drained by at most a block at a time.
  static constexpr std::uint64_t block_size = Cell::size;
  static constexpr int blocks = 64;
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
  /// With some lines between them, lest the starts of all fall into the same sets of a cache.
  std::array<std::array<std::byte, Cell::size + 9 * line_pair_size>, Cell::per_stage> cells;
  std::array<Passage, passage_count> passages;
};

}  // namespace weft::shm
