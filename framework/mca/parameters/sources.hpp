// What the user and the administrator have written, wherever they wrote it, as text that is not yet
// matched with any parameter.
#pragma once

#include <optional>

#include "mca/parameters/launch_options.hpp"
#include "support/text.hpp"

namespace weft {

/// Weakest first. A foreign variable is another MPI library's, and is known by its whole name. The
/// record holds the others' numbers.
enum class Source {
  foreign_variable = -1,
  file,
  tune_file,
  environment,
  command_line,
  program,
  override_file
};

struct Assignment {
  std::string name;
  std::string value;
  Source source = Source::environment;
  std::string path;  ///< Of a file, with `line`.
  int line = 0;
  bool checked = false;  ///< `mpirun` has already said what there is to say about it.

  /// "command line", "environment", "environment (VARIABLE)" or "file (PATH:LINE)".
  std::string origin() const;
  /// The same, for use inside brackets.
  std::string place() const;
  /// "name = 'value' (place)".
  std::string as_written() const;
};

struct Findings {
  Names warnings;
  Names errors;
};

struct Sources {
  std::vector<Assignment> assignments;  ///< Of two to one parameter, the later wins.
  std::vector<NamedValue> exports;      ///< The -x lines of tune files.
  Findings findings;                    ///< About files and lines that could not be read.
  bool from_mpirun = false;             ///< This process inherited a record.
};

inline constexpr std::string_view variable_prefix = "WEFT_MCA_";

/// Reads every source. `mpirun` passes its options; any other process takes them from the record,
/// if it inherited one.
Sources read_sources(const std::string& prefix, const LaunchOptions* options = nullptr);

/// Adds one parameter file or tune file. Returns the reason if it cannot be read at all.
std::optional<std::string> read_parameter_file(const std::string& path, Source source,
                                               Sources& sources);

/// The record: the variable in which `mpirun` passes on the assignments that it has checked.
inline constexpr const char* record_variable = "WEFT_LAUNCHER_SETTINGS";
std::string encode_record(const std::vector<Assignment>& assignments);
std::vector<Assignment> decode_record(std::string_view record);

}  // namespace weft
