// Taking apart the text of options and of the files that they name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace weft::mpirun {

/// A whole number of at least `least`. `what` names it in the message if it is anything else.
int parse_number(std::string_view text, std::string_view what, int least = 1);

/// The numbers of a list such as "4,0-2", in its order. `what` names it in the message if it is not
/// one.
std::vector<int> parse_number_list(std::string_view text, std::string_view what);

struct WordLine {
  std::string place;  ///< "FILE:LINE"
  std::vector<std::string> words;
};

/// Where a # starts a comment. A program's argument may hold one, and a host's name cannot.
enum class Comments { before_a_word, anywhere };

/// The lines of a file that hold words. Quotes keep words together, and # starts a comment.
std::vector<WordLine> read_word_lines(const std::string& path,
                                      Comments comments = Comments::before_a_word);

}  // namespace weft::mpirun
