// Taking apart the text of options and of the files that they name.
#include "command/words.hpp"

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

std::vector<WordLine> read_word_lines(const std::string& path) {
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
    if (std::vector<std::string> words = words_of(line, place); !words.empty()) {
      lines.push_back({place, std::move(words)});
    }
  }
  return lines;
}

}  // namespace weft::mpirun
