// Taking apart the text of options and of the files that they name.
#include "command/words.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>

#include "command/command.hpp"

namespace weft::mpirun {
namespace {

std::vector<std::string> words_of(std::string_view line, const std::string& place) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (const char letter : line) {
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) {
      if (letter == '#') {
        break;
      }
      words.emplace_back();
      in_word = true;
    }
    if (quote == '\0' && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != '\0') {
    give_up(wrong_usage, "{}: a quote is not closed", place);
  }
  return words;
}

}  // namespace

int parse_number(std::string_view text, std::string_view what, int least) {
  int number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, number);
  if (problem == std::errc::result_out_of_range) {
    give_up(wrong_usage, "{} is out of range: '{}'", what, text);
  }
  if (problem != std::errc() || stop != end || number < least) {
    give_up(wrong_usage, "{} must be a whole number of at least {}, not '{}'", what, least, text);
  }
  return number;
}

std::vector<int> parse_number_list(std::string_view text, std::string_view what) {
  // Far beyond any machine, and it keeps a slip of the finger from filling the memory.
  constexpr std::size_t most_numbers = 1 << 16;
  const auto refuse = [&] {
    give_up(wrong_usage, "{} must be a list of numbers, such as 0-3,8, not {}", what,
            in_quotes(text));
  };
  const auto number_in = [&](std::string_view digits) {
    std::size_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, problem] = std::from_chars(digits.data(), end, number);
    if (problem != std::errc() || stop != end || number >= most_numbers) {
      refuse();
    }
    return static_cast<int>(number);
  };
  std::vector<int> numbers;
  for (const std::string_view item : list_items(text)) {
    const std::size_t dash = item.find('-');
    const int first = number_in(item.substr(0, dash));
    const int last = dash == std::string_view::npos ? first : number_in(item.substr(dash + 1));
    if (last < first || numbers.size() > most_numbers) {
      refuse();
    }
    for (int number = first; number <= last; ++number) {
      numbers.push_back(number);
    }
  }
  if (numbers.empty()) {
    refuse();
  }
  return numbers;
}

std::vector<WordLine> read_word_lines(const std::string& path, Comments comments) {
  std::istringstream file;
  try {
    file.str(file_text(path));
  } catch (const Error& error) {
    give_up(wrong_usage, "cannot read {}: {}", path, error.what());
  }
  std::vector<WordLine> lines;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    const std::string place = fmt::format("{}:{}", path, number);
    if (comments == Comments::anywhere) {
      line.resize(std::min(line.find('#'), line.size()));
    }
    if (std::vector<std::string> words = words_of(line, place); !words.empty()) {
      lines.push_back({place, std::move(words)});
    }
  }
  return lines;
}

}  // namespace weft::mpirun
