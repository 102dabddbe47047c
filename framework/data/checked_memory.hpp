// Showing a buffer to a memory checker. Only the bytes that its type covers count, so a gap may
// lie in memory that the program does not own, and keeps its state.
#pragma once

#include <limits>

#include "data/layout.hpp"
#include "runtime/checkers/checkers.hpp"

namespace weft {

inline constexpr Count all_bytes = std::numeric_limits<Count>::max();

/// As their namesakes for a run, on the first `bytes` of the packed form. A buffer gets at most one
/// report.
bool is_addressable(const Buffer& buffer, Count bytes = all_bytes);
void require_addressable(const Buffer& buffer, Touch touch, Count bytes = all_bytes);
void mark_defined(const Buffer& buffer, Count bytes = all_bytes);
void cover(Veil& veil, const Buffer& buffer);

/// For a call that is about to use a whole buffer, with a checker or without.
inline void show_to_checker(const Buffer& buffer, Touch touch) {
  if (under_checker()) [[unlikely]] {
    require_addressable(buffer, touch);
  }
}

}  // namespace weft
