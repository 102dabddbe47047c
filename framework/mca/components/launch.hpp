// What `mpirun` needs of the parameters: reading them, checking them once for the whole job, and
// handing them to the ranks.
#pragma once

#include <string>
#include <vector>

#include "mca/parameters/launch_options.hpp"

namespace weft {

/// The lines have no "weft: " in front and no newline.
struct LaunchSettings {
  std::vector<std::string> warnings;
  std::vector<std::string> errors;       ///< If there are any, the job must not start.
  std::vector<std::string> explanation;  ///< Where each setting came from; empty unless explaining.

  /// To be set in every rank on every host, on top of what it inherits: `variables`, the tune
  /// files' -x, mca_base_env_list, this process's variables that set parameters, and a record by
  /// which the ranks know each setting's source and that it was checked. Names are distinct. The
  /// record's value holds only letters, digits and "%+,-./:_", so that any launcher can carry it.
  std::vector<NamedValue> environment;
};

/// Call it once, before any other use of parameters. From then on, if there were no errors,
/// `integer_setting` and `text_setting` give what the ranks will see. It loads only the components
/// that a setting concerns. The options of a job that this process is a rank of do not carry over.
LaunchSettings prepare_launch(const LaunchOptions& options);

}  // namespace weft
