// Compares the job's choices before and after a section, so that every spelling of one is covered.
#include "command/sections.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace weft::mpirun {
namespace {

/// In one spelling.
std::string policy_of(const std::string& text) {
  Names words = list_items(lower_case(text), ':');
  std::ranges::replace(words, std::string("socket"), std::string("package"));
  return joined(words, ":");
}

JobChoices choices_of(const Command& command) {
  const auto number = [](std::optional<int> count) { return count ? std::to_string(*count) : ""; };
  const Mapping& mapping = command.mapping;
  const char* const one_name =
      "name it once, as in -outfile-pattern out.%r for a file for each rank";
  return {{"--rankfile", mapping.source == Mapping::Source::rank_file ? mapping.file : ""},
          {"--map-by", policy_of(mapping.text)},
          {"--rank-by", policy_of(command.ranking.text)},
          {"--bind-to", policy_of(command.binding.text)},
          {"--cpu-set", command.binding.cpu_list},
          {"--cpus-per-proc", number(mapping.cores_per_rank)},
          {"-N or -ppn", number(command.ranks_per_node)},
          {"the file for output", command.output.files[0], one_name},
          {"the file for errors", command.output.files[1], one_name},
          {"the label of a line", command.output.rank_label, "give one, with %r for the rank"}};
}

}  // namespace

JobChoices begin_section(Reading& in) {
  in.program = {};
  in.later_hosts.reset();
  if (in.command.programs.empty()) {
    return {};
  }
  if (!in.command.hosts.empty()) {
    in.later_hosts.emplace();
  }
  return choices_of(in.command);
}

void end_section(Reading& in, const JobChoices& earlier) {
  const JobChoices now = choices_of(in.command);
  for (std::size_t index = 0; index < earlier.size(); ++index) {
    const auto& [option, value, advice] = earlier[index];
    if (value.empty() || value == now[index].value) {
      continue;
    }
    if (*advice != '\0') {
      give_up(wrong_usage, "{} is for the whole job, but two programs differ in it; {}", option,
              advice);
    }
    give_up(wrong_usage,
            "{} is for the whole job, and cannot be both {} and {}; one rank file can place each "
            "rank",
            option, value, now[index].value);
  }
  Program& program = in.program;
  if (in.later_hosts && !in.later_hosts->empty() && *in.later_hosts != in.command.hosts &&
      program.hosts.empty()) {
    program.hosts = std::move(*in.later_hosts);
    program.shares_hosts = true;
    // As on the job's hosts, and not one for each slot.
    program.ranks = program.ranks.value_or(1);
  }
}

}  // namespace weft::mpirun
