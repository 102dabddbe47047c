// Reading Slurm's variables.
#include "cluster/allocation.hpp"

#include <cstdlib>

#include "command/words.hpp"

namespace weft::mpirun {

std::string variable_text(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<int> counts_per_node(const char* variable) {
  std::vector<int> counts;
  for (const std::string& item : list_items(variable_text(variable))) {
    const std::size_t mark = item.ends_with(')') ? item.find("(x") : std::string::npos;
    const int count = parse_number(item.substr(0, mark), variable, 0);
    const int nodes = mark == std::string::npos
                          ? 1
                          : parse_number(item.substr(mark + 2, item.size() - mark - 3), variable);
    counts.insert(counts.end(), nodes, count);
  }
  return counts;
}

}  // namespace weft::mpirun
