// The values of --map-by, --rank-by and --bind-to.
#include "command/policies.hpp"

#include <algorithm>
#include <span>

#include "command/words.hpp"

namespace weft::mpirun {
namespace {

struct LevelNames {
  Level level;
  const char* name;
  const char* synonyms;
};

constexpr LevelNames level_names[] = {{Level::hardware_thread, "hwthread", ""},
                                      {Level::core, "core", ""},
                                      {Level::l1_cache, "l1cache", "l1,l1dcache,l1ucache"},
                                      {Level::l2_cache, "l2cache", "l2,l2dcache,l2ucache"},
                                      {Level::l3_cache, "l3cache", "l3,l3dcache,l3ucache"},
                                      {Level::numa, "numa", ""},
                                      {Level::package, "package", "socket"},
                                      {Level::node, "node", "board,machine"}};

Level parse_level(const std::string& word, const char* option) {
  for (const LevelNames& entry : level_names) {
    if (word == entry.name || has_name(list_items(entry.synonyms), word)) {
      return entry.level;
    }
  }
  if (word == "dist") {
    give_up(wrong_usage,
            "{} does not know 'dist'; use --map-by numa, or name the CPUs near the adapter with "
            "--cpu-set",
            option);
  }
  if (word.find('=') != std::string::npos && std::string_view(option) == "--bind-to") {
    give_up(wrong_usage,
            "Intel MPI's -binding '{}' is not supported: use --bind-to core or none for pin= and "
            "cell=, --map-by slot:PE=N for domain=, and --bind-to user:LIST for map=",
            word);
  }
  give_up(wrong_usage,
          "{} does not know '{}'; the parts are hwthread, core, l1cache, l2cache, l3cache, numa, "
          "package (socket) and node",
          option, word);
}

/// Colons part the words. So do commas before a letter, as in Open MPI 4's "socket:PE=2,span".
/// All but a file's name are put in lower case.
Names policy_words(const std::string& policy) {
  constexpr std::string_view file = "file=";
  Names words;
  for (const std::string& item : list_items(policy, ':')) {
    std::string rest = lower_case(item);
    if (rest.starts_with(file)) {
      words.push_back(std::string(file) + item.substr(file.size()));
      continue;
    }
    for (std::size_t at = 1; at < rest.size(); ++at) {
      if (rest[at - 1] == ',' && std::isalpha(static_cast<unsigned char>(rest[at])) != 0) {
        rest[at - 1] = ':';
      }
    }
    std::ranges::move(list_items(rest, ':'), std::back_inserter(words));
  }
  return words;
}

/// Takes the count that MPICH writes after a part, as in "core:2", from the front of `words`.
int take_count(std::span<const std::string>& words) {
  if (words.empty() || std::isdigit(static_cast<unsigned char>(words.front().front())) == 0) {
    return 1;
  }
  const int count = parse_number(words.front(), "the count of parts");
  words = words.subspan(1);
  return count;
}

void apply_qualifier(Command& command, const std::string& word, const char* option) {
  Mapping& mapping = command.mapping;
  Binding& binding = command.binding;
  const std::string value = word.substr(word.find('=') + 1);
  if (word.starts_with("pe=")) {
    mapping.cores_per_rank = parse_number(value, "PE");
  } else if (word.starts_with("pe-list=")) {
    parse_number_list(value, "pe-list");
    binding.cpu_list = value;
    binding.list_counts_cores = true;
  } else if (word.starts_with("file=") && mapping.source != Mapping::Source::rule) {
    mapping.file = value;
  } else if (word == "ordered") {
    binding.list_is_ordered = binding.list_counts_cores = true;
  } else if (word == "hwtcpus" || word == "corecpus") {
    binding.threads_are_cores = word == "hwtcpus";
  } else if (word == "oversubscribe") {
    mapping.oversubscription = Oversubscription::wanted;
  } else if (word == "nooversubscribe") {
    mapping.oversubscription = Oversubscription::forbidden;
  } else if (word == "overload-allowed" || word == "overload" || word == "no-overload") {
    binding.may_overload = word != "no-overload";
  } else if (word == "span") {
    mapping.spans_hosts = true;
  } else if (word == "nolocal") {
    mapping.skips_this_host = true;
  } else if (word == "report") {
    command.display.bindings = true;
  } else if (word == "display" || word == "displaydevel") {
    command.display.map = true;
  } else if (word == "displayalloc") {
    command.display.allocation = true;
  } else if (word != "if-supported" && word != "noinherit") {
    give_up(wrong_usage,
            "{} does not know the qualifier '{}'; there are PE=N, pe-list=LIST, ordered, span, "
            "hwtcpus, nolocal, oversubscribe, nooversubscribe, overload-allowed and display",
            option, word);
  }
}

void forget_rule(Mapping& mapping) {
  mapping.source = Mapping::Source::rule;
  mapping.round_robin.reset();
  mapping.ranks_per_part.reset();
  mapping.parts_as_one = 1;
}

/// Applies the words that say how ranks are dealt out, and returns the qualifiers after them.
std::span<const std::string> apply_rule(Command& command, std::span<const std::string> words) {
  Mapping& mapping = command.mapping;
  forget_rule(mapping);
  const std::string& first = words.front();
  words = words.subspan(1);
  if (first == "ppr") {
    if (words.size() < 2) {
      give_up(wrong_usage, "--map-by {} is incomplete; write ppr:N:node, for example",
              mapping.text);
    }
    const int count = parse_number(words[0], "the N of ppr:N");
    if (const Level level = parse_level(words[1], "--map-by"); level == Level::node) {
      command.ranks_per_node = count;
      mapping.goes_round_again = false;
    } else {
      mapping.round_robin = level;
      mapping.ranks_per_part = count;
    }
    return words.subspan(2);
  }
  if (first == "rankfile") {
    mapping.source = Mapping::Source::rank_file;
  } else if (first == "seq" || first == "sequential") {
    mapping.source = Mapping::Source::host_sequence;
  } else if (first != "slot") {
    mapping.round_robin = parse_level(first, "--map-by");
    mapping.parts_as_one = take_count(words);
  }
  return words;
}

/// A later rule replaces an earlier one, but must not quietly undo a rank file or a count.
void keep_what_says_more(Command& command, const Mapping& earlier) {
  Mapping& mapping = command.mapping;
  if (earlier.source == Mapping::Source::rank_file) {
    apply_rank_file(command, earlier.file);
  } else if (earlier.ranks_per_part && !mapping.ranks_per_part) {
    if (mapping.round_robin != earlier.round_robin) {
      give_up(wrong_usage, "ranks cannot be mapped both by {} and by {}", earlier.text,
              mapping.text);
    }
    mapping.ranks_per_part = earlier.ranks_per_part;
  }
}

/// "0+2,4-5" gives the first rank CPUs 0 and 2, and the second 4 and 5.
std::vector<std::vector<int>> parse_user_list(const std::string& list) {
  std::vector<std::vector<int>> ranks;
  for (std::string& item : list_items(list)) {
    std::ranges::replace(item, '+', ',');
    ranks.push_back(parse_number_list(item, "each rank's entry after user:"));
  }
  if (ranks.empty()) {
    give_up(wrong_usage, "user: needs each rank's CPUs, as in user:0,1,2+3");
  }
  return ranks;
}

}  // namespace

void apply_mapping(Command& command, const std::string& policy) {
  const Mapping earlier = command.mapping;
  command.mapping.text = policy;
  const Names all = policy_words(policy);
  std::span<const std::string> words = all;
  if (!words.empty() && !policy.starts_with(':') && !words.front().starts_with("pe-list=")) {
    words = apply_rule(command, words);
    keep_what_says_more(command, earlier);
  }
  for (const std::string& word : words) {
    apply_qualifier(command, word, "--map-by");
  }
}

void apply_rank_file(Command& command, const std::string& path) {
  forget_rule(command.mapping);
  command.mapping.text = "rankfile:file=" + path;
  command.mapping.source = Mapping::Source::rank_file;
  command.mapping.file = path;
}

void apply_ranking(Command& command, const std::string& policy) {
  const Names words = policy_words(policy);
  if (words.empty()) {
    give_up(wrong_usage, "--rank-by needs a value, such as slot, node or core");
  }
  Ranking& ranking = command.ranking = {.text = policy, .spans_hosts = words[0] == "span"};
  if (words[0] != "slot" && words[0] != "span") {
    ranking.round_robin = words[0] == "fill" ? Level::core : parse_level(words[0], "--rank-by");
  }
  for (const std::string& word : std::span(words).subspan(1)) {
    if (word == "span") {
      ranking.spans_hosts = true;
    } else if (word == "fill") {
      ranking.round_robin = Level::core;
    } else {
      give_up(wrong_usage, "--rank-by does not know the qualifier '{}'; there are span and fill",
              word);
    }
  }
}

void apply_binding(Command& command, const std::string& policy) {
  const Names all = policy_words(policy);
  if (all.empty()) {
    give_up(wrong_usage, "--bind-to needs a value, such as core or none");
  }
  const std::string& first = all.front();
  std::span<const std::string> words = std::span(all).subspan(1);
  Binding& binding = command.binding;
  binding.text = policy;
  binding.none = first == "none";
  binding.by_cpu_number = first == "rr";
  binding.level.reset();
  binding.parts_as_one = 1;
  binding.user_list.clear();
  if (first == "user") {
    binding.user_list = parse_user_list(words.empty() ? "" : words.front());
    words = words.subspan(1);
  } else if (first == "cpu-list" || first == "cpulist") {
    binding.list_counts_cores = true;
    binding.none = !has_name(all, "ordered");
  } else if (!binding.none && !binding.by_cpu_number) {
    binding.level = parse_level(first, "--bind-to");
    if (const int count = take_count(words); binding.level > Level::core) {
      binding.parts_as_one = count;
    } else if (count > 1) {
      command.mapping.cores_per_rank = count;
    }
  }
  for (const std::string& word : words) {
    apply_qualifier(command, word, "--bind-to");
  }
}

const char* name_of(Level level) {
  return std::ranges::find(level_names, level, &LevelNames::level)->name;
}

}  // namespace weft::mpirun
