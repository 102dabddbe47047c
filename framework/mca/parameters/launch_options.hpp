// What `mpirun` is told about parameters on its command line.
#pragma once

#include <string>
#include <vector>

namespace weft {

struct NamedValue {
  std::string name;
  std::string value;
};

/// The options that bear on parameters, each in the order given. Of two that clash, the later wins.
struct LaunchOptions {
  std::vector<NamedValue> parameters;         ///< --mca; --explain is {"mca_base_explain", "true"}.
  std::vector<std::string> tune_files;        ///< --tune; each may be a comma list.
  std::vector<NamedValue> variables;          ///< -x and -genv, which may set WEFT_MCA_ names.
  std::vector<NamedValue> variables_of_some;  ///< -env, where the programs differ in it.
};

}  // namespace weft
