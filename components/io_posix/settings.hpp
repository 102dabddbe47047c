// How a file is read and written: the component's parameters, and the hints that override them.
#pragma once

#include <weft/component.h>

#include <array>
#include <cstdint>

namespace weft::posix {

/// How a file system keeps a file.
struct Storage {
  /// The bytes of a stripe, or else of a block.
  std::int64_t unit = 1;
  /// How many targets the stripes are dealt to in turn, or 0 if that is unknown.
  std::int64_t targets = 0;
  std::int64_t striped = 0;
};

/// A file's are the same on all its ranks. An access works with a copy, as hints may change them
/// while it lets other threads in.
struct Settings {
  static Settings from_parameters();

  /// The defaults for a file whose ranks run on so many nodes.
  Settings suited_to(const Storage& found, int nodes) const;
  /// Collective. These settings with the hints applied, as rank 0 has both.
  Settings with(const weft_hints* hints, weft_communicator* communicator) const;
  /// Says that they are in use.
  void report(weft_hints* hints) const;
  /// The bytes that go to one aggregator before the next has its turn: whole units of the storage.
  std::int64_t block() const;

  std::int64_t window = 0;
  std::int64_t small_piece = 0;
  std::int64_t aggregators = 0;
  std::int64_t overlap = 0;
  std::int64_t mapped_piece = 0;
  /// 0 if a collective write is never gathered.
  std::int64_t gathering = 1;
  /// 0 unless a hint has given it.
  std::int64_t wanted_block = 0;
  /// -1 unless a hint has set them.
  std::int64_t permissions = -1;
  Storage storage;
};

extern const std::array<weft_parameter, 5> parameters;

}  // namespace weft::posix
