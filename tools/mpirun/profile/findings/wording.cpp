// Names, amounts and sets of ranks, as a profile's reports write them.
#include "profile/findings/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "observe/report/marks.hpp"
#include "system/abi_names.hpp"

namespace weft::mpirun {
namespace {

/// A C++ name loses what it has in brackets, and then its outer scopes until it fits.
std::string shortened_function(std::string_view function, std::size_t room) {
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    depth += letter == '(' || letter == '<' ? 1 : 0;
    name.append(depth == 0 ? 1 : 0, letter);
    depth -= depth > 0 && (letter == ')' || letter == '>') ? 1 : 0;
  }
  while (name.starts_with("::") || (name.size() > room && name.find("::") != std::string::npos)) {
    name.erase(0, name.find("::") + 2);
  }
  return name.empty() || depth > 0 ? std::string(function) : name;
}

/// Three significant digits.
std::string rounded(double number) {
  return fmt::format("{:.{}f}", number, number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2);
}

}  // namespace

std::string printable(std::string_view text, std::size_t most_columns) {
  std::vector<std::string> pieces;
  const std::string whole = weft::printable(text);
  for (std::size_t at = 0; at < whole.size(); at += pieces.back().size()) {
    const int length = whole.compare(at, 2, "\\x") == 0
                           ? 4
                           : std::countl_one(static_cast<unsigned char>(whole[at]));
    pieces.push_back(whole.substr(at, std::max(length, 1)));
  }
  const std::size_t columns = columns_of(whole);
  constexpr std::string_view gap = "...";
  const std::size_t each_end =
      columns <= most_columns ? columns : (std::max(most_columns, gap.size()) - gap.size()) / 2;
  std::string shown;
  std::size_t column = 0;
  for (const std::string& piece : pieces) {
    const std::size_t next = column + columns_of(piece);
    if (next <= each_end || column >= columns - each_end) {
      shown += piece;
    } else if (column <= each_end) {
      shown += gap;
    }
    column = next;
  }
  return shown;
}

std::size_t columns_of(std::string_view text) {
  // Every character that takes two columns has three bytes or more.
  std::size_t columns = 0;
  for (const char letter : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(letter));
    columns += ones == 1 ? 0 : ones >= 3 ? 2 : 1;
  }
  return columns;
}

std::string site_in_words(const CallSite& site, std::size_t most_columns) {
  if (site.line > 0) {
    const std::string line = fmt::format(":{}", site.line);
    return printable(base_name(site.file), most_columns - line.size()) + line;
  }
  const std::string offset = fmt::format("{:#x}", site.offset);
  const std::size_t room = std::max(most_columns, offset.size() + 4) - offset.size() - 4;
  const std::string module =
      site.module.empty() ? "" : printable(base_name(site.module), room) + "+";
  if (site.function.empty()) {
    return module + offset;
  }
  // The function tells a reader more than the module does.
  const std::string function = printable(shortened_function(site.function, room), room);
  const bool both_fit = columns_of(function) + columns_of(module) <= room + 1;
  return fmt::format("{} ({}{})", function, both_fit ? module : "", offset);
}

std::string listed_ranks(const std::vector<int>& ranks) {
  constexpr std::size_t long_list = 20;
  std::string list;
  for (auto first = ranks.begin(); first != ranks.end();) {
    if (list.size() >= long_list && ranks.end() - first > 2) {
      return fmt::format("ranks {} and {} more", list, count_in_words(ranks.end() - first));
    }
    const auto last = std::min(
        std::adjacent_find(first, ranks.end(), [](int one, int next) { return next != one + 1; }),
        ranks.end() - 1);
    list += fmt::format("{}{}", list.empty() ? "" : ",", *first);
    list += first == last ? "" : fmt::format("-{}", *last);
    first = last + 1;
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + list;
}

std::string time_in_words(double seconds) {
  return seconds >= 0.9995      ? rounded(seconds) + " s"
         : seconds >= 0.9995e-3 ? rounded(seconds * 1e3) + " ms"
         : seconds >= 0.9995e-6 ? rounded(seconds * 1e6) + " us"
                                : fmt::format("{:.0f} ns", std::max(seconds, 0.0) * 1e9);
}

std::string size_in_words(std::uint64_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const int unit = bytes == 0 ? 0 : (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  const std::uint64_t one = std::uint64_t{1} << (10 * unit);
  return fmt::format(
      "{} {}",
      bytes % one == 0 ? std::to_string(bytes / one) : rounded(static_cast<double>(bytes) / one),
      units.at(unit));
}

std::string count_in_words(std::uint64_t count) {
  const auto number = static_cast<double>(count);
  return count < 1000        ? std::to_string(count)
         : count < 1'000'000 ? fmt::format("{},{:03}", count / 1000, count % 1000)
         : number < 999.5e6  ? rounded(number / 1e6) + " million"
                             : rounded(number / 1e9) + " billion";
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_in_words(count), noun, count == 1 ? "" : "s");
}

std::string share_in_words(double share) {
  return share > 0 && share < 0.005 ? "<1%"
                                    : fmt::format("{:.0f}%", std::clamp(share, 0.0, 1.0) * 100);
}

}  // namespace weft::mpirun
