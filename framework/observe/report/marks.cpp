// A mark is its kind and two numbers, between two control characters that no other text keeps.
#include "observe/report/marks.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>

namespace weft {
namespace {

constexpr char mark_start = '\1';
constexpr char mark_end = '\2';

std::string time_in_words(std::int64_t nanoseconds) {
  const double seconds = static_cast<double>(nanoseconds) / 1e9;
  return seconds < 0.1    ? fmt::format("{:.0f} ms", seconds * 1000)
         : seconds < 120  ? fmt::format("{:.1f} s", seconds)
         : seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

/// Of the character at the start of `text`, or 0 if that is not fit to print.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) {
    return lead >= ' ' && lead != 0x7f ? 1 : 0;
  }
  if (length == 1 || length > 4 || length > text.size()) {
    return 0;
  }
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) {
      return 0;
    }
    code = code << 6U | (next & 0x3fU);
  }
  const std::uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool steers = code == 0x61c || code == 0x200e || code == 0x200f ||
                      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool exists = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return code >= least && exists && !steers ? length : 0;
}

}  // namespace

std::string Mark::marked() const {
  return fmt::format("{}{}{} {}{}", mark_start, static_cast<char>(kind), low, high, mark_end);
}

std::string Mark::in_words() const {
  const auto one = [&](std::int64_t value) {
    return kind == Kind::nanoseconds ? time_in_words(value) : std::to_string(value);
  };
  return one(low) == one(high) ? one(low) : one(low) + " to " + one(high);
}

MarkedText::MarkedText(std::string_view text) {
  for (std::size_t start = 0; (start = text.find(mark_start)) != std::string_view::npos;) {
    const std::size_t end = text.find(mark_end, start);
    Mark mark{static_cast<Mark::Kind>(text[start + 1]), 0};
    const char* gap = std::from_chars(&text[start + 2], &text[end], mark.low).ptr;
    std::from_chars(gap + 1, &text[end], mark.high);
    pieces.emplace_back(text.substr(0, start));
    marks.push_back(mark);
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
}

std::string without_marks(std::string_view text) {
  const MarkedText parts(text);
  std::string words = parts.pieces.front();
  for (std::size_t index = 0; index < parts.marks.size(); ++index) {
    words += parts.marks[index].in_words() + parts.pieces[index + 1];
  }
  return words;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    shown += length != 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

}  // namespace weft
