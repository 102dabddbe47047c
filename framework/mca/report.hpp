// Every line that the library prints, and the end of a job that cannot go on.
#pragma once

#include <string_view>
#include <weft/plugin.hpp>

namespace weft {

/// From now on lines start with "weft: rank N: ".
void set_reporting_rank(int rank);

/// Whether this is the process to say what every rank would say: rank 0, or one that is no rank.
bool speaks_for_job();

/// Prints one whole line to standard error.
void warn(std::string_view text);

/// Prints a line if <framework>_base_verbose is at least `level`.
void trace(std::string_view framework, int level, std::string_view text);

/// Whether `mpirun --explain` is on. Ask before building a costly text.
bool explaining();
void explain(std::string_view text);

/// How the job is ended, once there is a launcher to tell. It gets the exit status and the whole
/// line to show, and does not return. With none set, the line is printed and this process exits.
using JobEnder = void (*)(int status, const char* line);
void set_job_ender(JobEnder ender);

/// Ends the whole job with one message, however many ranks call it at once.
[[noreturn]] void fatal(int status, std::string_view text);

}  // namespace weft
