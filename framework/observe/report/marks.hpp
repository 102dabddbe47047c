// Marked text: words in which the numbers that differ between like ranks are still numbers. So the
// sentences of many ranks can become one, with a range for a size, and "r+1" for a peer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Mark {
  enum class Kind : char { number = 'n', nanoseconds = 's', peer = 'p', tag = 't' };

  Kind kind;
  std::int64_t low;
  std::int64_t high = low;

  /// To be put into text.
  std::string marked() const;
  /// "8", "8 to 16" or "1.2 s to 1.5 s".
  std::string in_words() const;
};

/// Marked text, taken apart. There is one more piece than there are marks.
struct MarkedText {
  explicit MarkedText(std::string_view text);

  std::vector<std::string> pieces;
  std::vector<Mark> marks;
};

std::string without_marks(std::string_view text);

/// Text from a program or a component, with all that could steer a terminal or pass for a mark
/// written as "\x1b": control characters, those that turn the direction of writing, and bytes that
/// are not UTF-8.
std::string printable(std::string_view text);

}  // namespace weft
