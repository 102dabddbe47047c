// Separates a wrapper's own options from the compiler's, and sees what the compiler is asked to do.
#pragma once

#include <optional>

#include "support/text.hpp"

namespace weft {

enum class Query {
  whole_command,
  compile_command,
  link_command,
  compiler,
  compile_flags,
  link_flags,
  include_folders,
  library_folders,
  libraries,
  version,
  help
};

struct WrapperArguments {
  std::optional<Query> query;
  std::string compiler;  ///< From -cc= or -cxx=.
  Names passed_on;
  std::string output = "a.out";
  bool has_input = false;
  bool has_library = false;  ///< Or a file of arguments, which may name one.
  bool stops_before_linking = false;
};

/// Throws for a query that does not exist.
WrapperArguments read_wrapper_arguments(const Names& words);

}  // namespace weft
