// How a file is read and written: the component's parameters, and the hints that override them.
#pragma once

#include <weft/component.h>

#include <array>
#include <cstdint>

namespace weft::posix {

/// A file's are the same on all its ranks. An access works with a copy, as hints may change them
/// while it lets other threads in.
struct Settings {
  static Settings from_parameters();

  /// Collective. These settings with the hints applied, as rank 0 has both.
  Settings with(const weft_hints* hints, weft_communicator* communicator) const;
  /// Says that they are in use.
  void report(weft_hints* hints) const;

  std::int64_t window = 0;
  std::int64_t small_piece = 0;
  std::int64_t aggregators = 0;
  std::int64_t overlap = 0;
  std::int64_t mapped_piece = 0;
  /// 0 if a collective write is never gathered.
  std::int64_t gathering = 1;
};

extern const std::array<weft_parameter, 5> parameters;

}  // namespace weft::posix
