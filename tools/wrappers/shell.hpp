// Writes commands as a shell reads them.
#pragma once

#include "support/text.hpp"

namespace weft {

/// The quotes open after -I, -L and -Wl, where CMake looks for them.
std::string shell_word(const std::string& word);
std::string shell_line(Names words);

}  // namespace weft
