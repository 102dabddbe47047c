// Which of mpirun's own variables the ranks inherit.
#include "command/variables.hpp"

#include <unistd.h>

#include <algorithm>

namespace weft::mpirun {

Names inherited_variables() {
  const Names kept = list_items("HOME,LD_LIBRARY_PATH,LOGNAME,PATH,PWD,SHELL,TMPDIR,USER");
  const Names kept_prefixes = list_items("OMPI_COMM_WORLD_,PMI,PRTE_,SLURM,WEFT_");
  Names names;
  for (const char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::string_view name = text.substr(0, text.find('='));
    const auto begins_name = [&](const std::string& prefix) { return name.starts_with(prefix); };
    if (!name.empty() && !has_name(kept, name) &&
        std::ranges::none_of(kept_prefixes, begins_name)) {
      names.emplace_back(name);
    }
  }
  return names;
}

Names withheld_variables(const Program& program, const Command& command) {
  Names names = command.withheld;
  names.insert(names.end(), program.withheld.begin(), program.withheld.end());
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(command.environment, name, &Assignment::name) != 0 ||
           std::ranges::count(program.environment, name, &Assignment::name) != 0;
  });
  return names;
}

}  // namespace weft::mpirun
