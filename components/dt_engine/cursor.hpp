// A cursor: a position in a buffer that can be moved on, so that two layouts advance in step.
#pragma once

#include <array>

#include "plan.hpp"

namespace weft::dt {

/// `count` runs of `size` bytes, `stride` apart.
struct Strip {
  Address base;
  Count size;
  Count count;
  Count stride;
};

class Cursor {
 public:
  /// Covers `size` packed bytes from `offset`. The buffer may be dense, and outlives the cursor.
  Cursor(const weft_buffer& buffer, Count offset, Count size);

  /// The runs that come next. Some bytes must be left.
  Strip peek();
  /// Moves past `count` runs of `size` bytes: whole ones of the strip, or parts of its first.
  void skip(Count size, Count count);

 private:
  friend class StripReader;

  const weft_buffer& buffer_;
  /// The packed bytes that are not among `strips_` yet.
  Count offset_;
  Count end_;
  /// How much of the first run of the next strip was skipped.
  Count inside_ = 0;
  std::size_t next_ = 0;
  std::size_t filled_ = 0;
  std::array<Strip, 32> strips_;
};

}  // namespace weft::dt
