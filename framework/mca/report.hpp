// Every line that the library prints.
#pragma once

#include <string>
#include <string_view>
#include <weft/plugin.hpp>

namespace weft {

/// From now on lines start with "weft: rank N: ".
void set_reporting_rank(int rank);

/// Whether this is the process to say what every rank would say: rank 0, or one that is no rank.
bool speaks_for_job();

/// The text with "weft: " and the rank in front.
std::string labelled(std::string_view text);
/// In one write to standard error, so that the lines of several ranks do not mix.
void print_line(std::string line);
/// Prints the labelled text.
void warn(std::string_view text);

/// Prints a line if <framework>_base_verbose is at least `level`.
void trace(std::string_view framework, int level, std::string_view text);

/// Whether `mpirun --explain` is on. Ask before building a costly text.
bool explaining();
void explain(std::string_view text);

}  // namespace weft
