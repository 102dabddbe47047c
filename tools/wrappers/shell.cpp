// Quotes only the words that need it.
#include "shell.hpp"

namespace weft {

std::string shell_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?#~!") == std::string::npos) {
    return word;
  }
  const bool short_flag = word.starts_with("-I") || word.starts_with("-L");
  const std::size_t bare = word.starts_with("-Wl,") ? 4 : short_flag ? 2 : 0;
  std::string text = word.substr(0, bare) + '"';
  for (const char letter : word.substr(bare)) {
    if (std::string_view("\"\\$`").find(letter) != std::string_view::npos) {
      text += '\\';
    }
    text += letter;
  }
  return text + '"';
}

std::string shell_line(Names words) {
  for (std::string& word : words) {
    word = shell_word(word);
  }
  return joined(words, " ") + '\n';
}

}  // namespace weft
