// Reading Slurm's variables, and asking its commands.
#include "cluster/allocation.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "command/command.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

/// The lines that a shell command prints. There must be some.
Names ask_slurm(const char* question) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer(popen(question, "re"), pclose);
  std::string text;
  for (int letter = 0; answer && (letter = std::fgetc(answer.get())) != EOF;) {
    text += static_cast<char>(letter);
  }
  Names lines = list_items(text, '\n');
  if (lines.empty()) {
    give_up(failed, "this placement needs to know the allocation's nodes, but '{}' gave none",
            question);
  }
  return lines;
}

}  // namespace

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

bool is_slurm_task() {
  return variable_text("PMIX_NAMESPACE").starts_with("slurm.");
}

std::vector<Host> slurm_hosts() {
  const std::vector<int> tasks = counts_per_node("SLURM_TASKS_PER_NODE");
  std::vector<Host> hosts;
  for (const std::string& name : ask_slurm(R"(scontrol show hostnames "$SLURM_JOB_NODELIST")")) {
    const std::size_t index = hosts.size();
    hosts.push_back({.name = name, .slots = index < tasks.size() ? tasks[index] : 1});
  }
  return hosts;
}

std::map<std::string, int> parts_of_slurm_nodes(Level level) {
  // After its name, a node's packages, a package's cores and a core's threads.
  const std::size_t factors = level == Level::package ? 1 : (level == Level::core ? 2 : 3);
  std::map<std::string, int> parts;
  for (const std::string& line :
       ask_slurm(R"(sinfo -h -a -N -n "$SLURM_JOB_NODELIST" -o "%N %X %Y %Z")")) {
    Names words = list_items(line, ' ');
    words.resize(4);
    int& count = parts[words[0]] = 1;
    for (std::size_t factor = 1; factor <= factors; ++factor) {
      count *= parse_number(words[factor], "sinfo's count of a node's parts");
    }
  }
  return parts;
}

}  // namespace weft::mpirun
