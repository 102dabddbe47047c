// Guessing what a mistyped name was meant to be. A wrong guess misleads, so most words get none.
#pragma once

#include "support/text.hpp"

namespace weft {

/// The name that `word` is a slip of the fingers from, or else the only one that differs from it by
/// a part between underscores or dashes. Null if none is that close.
const std::string* close_name(std::string_view word, const Names& names);

/// "; did you mean 'NAME'?", to end a message with, or nothing if no name is close.
std::string suggestion(std::string_view word, const Names& names);

}  // namespace weft
