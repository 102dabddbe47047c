// The values of --map-by and --bind-to.
#include "command/policies.hpp"

#include <span>

#include "command/words.hpp"

namespace weft::mpirun {
namespace {

struct LevelName {
  const char* name;
  Level level;
};

constexpr LevelName level_names[] = {{"hwthread", Level::hardware_thread},
                                     {"core", Level::core},
                                     {"l1cache", Level::l1_cache},
                                     {"l2cache", Level::l2_cache},
                                     {"l3cache", Level::l3_cache},
                                     {"numa", Level::numa},
                                     {"package", Level::package},
                                     {"socket", Level::package},
                                     {"node", Level::node},
                                     {"board", Level::node},
                                     {"machine", Level::node}};

Level parse_level(const std::string& word, const char* option) {
  for (const LevelName& entry : level_names) {
    if (word == entry.name) {
      return entry.level;
    }
  }
  give_up(wrong_usage,
          "{} does not know '{}'; the parts are hwthread, core, l1cache, l2cache, l3cache, numa, "
          "package (socket) and node",
          option, word);
}

void apply_qualifiers(Command& command, std::span<const std::string> words, const char* option) {
  for (const std::string& word : words) {
    if (word.starts_with("pe=")) {
      command.mapping.cores_per_rank = parse_number(word.substr(3), "PE");
    } else if (word.starts_with("pe-list=")) {
      command.binding.cpu_list = word.substr(word.find('=') + 1);
    } else if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) {
      // MPICH writes "core:2".
      command.mapping.cores_per_rank = parse_number(word, "the count of cores");
    } else if (word == "hwtcpus") {
      command.binding.threads_are_cores = true;
    } else if (word == "report") {
      command.binding.report = true;
    } else if (word != "oversubscribe" && word != "overload-allowed" && word != "if-supported" &&
               word != "span" && word != "corecpus") {
      give_up(wrong_usage, "{} does not know the qualifier '{}'", option, word);
    }
  }
}

}  // namespace

void apply_mapping(Command& command, const std::string& policy) {
  Mapping& mapping = command.mapping;
  mapping.text = policy;
  const std::vector<std::string> words = list_items(lower_case(policy), ':');
  std::size_t used = 1;
  if (words.empty() || policy.starts_with(':')) {
    used = 0;
  } else if (words[0] == "ppr") {
    if (words.size() < 3) {
      give_up(wrong_usage, "--map-by {} is incomplete; write ppr:N:node, for example", policy);
    }
    used = 3;
    const int count = parse_number(words[1], "the N of ppr:N");
    if (const Level level = parse_level(words[2], "--map-by"); level == Level::node) {
      command.ranks_per_node = count;
    } else {
      mapping.round_robin = level;
      mapping.ranks_per_part = count;
    }
  } else if (words[0] != "slot") {
    mapping.round_robin = parse_level(words[0], "--map-by");
  }
  apply_qualifiers(command, std::span(words).subspan(used), "--map-by");
}

void apply_binding(Command& command, const std::string& policy) {
  Binding& binding = command.binding;
  binding.text = policy;
  const std::vector<std::string> words = list_items(lower_case(policy), ':');
  if (words.empty()) {
    give_up(wrong_usage, "--bind-to needs a value, such as core or none");
  }
  binding.none = words[0] == "none";
  binding.level = binding.none ? std::nullopt : std::optional(parse_level(words[0], "--bind-to"));
  apply_qualifiers(command, std::span(words).subspan(1), "--bind-to");
}

const char* name_of(Level level) {
  for (const LevelName& entry : level_names) {
    if (entry.level == level) {
      return entry.name;
    }
  }
  return "part";
}

}  // namespace weft::mpirun
