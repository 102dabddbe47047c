// A compiler wrapper: runs a compiler with the flags for this installation, or prints them.
#pragma once

#include "support/text.hpp"

namespace weft {

struct Wrapper {
  const char* name;
  const char* language;
  const char* compiler_variable;
  const char* default_compiler;
};

/// Returns an exit status, unless it has become the compiler.
int run_wrapper(const Wrapper& wrapper, const Names& words);

}  // namespace weft
