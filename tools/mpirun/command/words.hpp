// Taking apart the text of options and of the files that they name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace weft::mpirun {

/// A whole number of at least `least`. `what` names it in the message if it is anything else.
int parse_number(std::string_view text, std::string_view what, int least = 1);

struct WordLine {
  std::string place;  ///< "FILE:LINE"
  std::vector<std::string> words;
};

/// The lines of a file that hold words. Quotes keep words together, and # starts a comment.
std::vector<WordLine> read_word_lines(const std::string& path);

}  // namespace weft::mpirun
