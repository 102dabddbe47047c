// Turns other libraries' settings into options, one by one, keeping those that the job survives.
#include "foreign_settings.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <weft/descriptor.hpp>

#include "cluster/binding.hpp"
#include "cluster/cluster.hpp"
#include "command/options.hpp"
#include "mca/components/foreign_advice.hpp"
#include "mca/report.hpp"
#include "placement/machine.hpp"
#include "placement/this_machine.hpp"

namespace weft::mpirun {
namespace {

using Subject = ForeignSetting::Subject;

/// Whether an option, or a stronger setting, has already had its say on the subject.
bool is_settled(Subject subject, const Command& command) {
  const Mapping& mapping = command.mapping;
  const Binding& binding = command.binding;
  if (subject == Subject::report) {
    return command.display.bindings;
  }
  if (subject == Subject::slots) {
    return mapping.oversubscription != Oversubscription::unstated;
  }
  // Such a file says it all. It may also be a pipe, which a trial would drain.
  if (!mapping.file.empty()) {
    return true;
  }
  const bool binds = !binding.text.empty() || mapping.cores_per_rank || binding.list_is_ordered;
  const bool maps_onto_parts = mapping.round_robin.value_or(Level::node) != Level::node;
  switch (subject) {
    case Subject::hosts:
      return !command.hosts.empty() || std::ranges::any_of(command.programs, [](const auto& each) {
        return !each.hosts.empty();
      });
    case Subject::threads:
      return binding.threads_are_cores;
    case Subject::cpus:
      return !binding.cpu_list.empty();
    case Subject::count:
      return command.ranks_per_node || !mapping.text.empty();
    case Subject::binding:
      return binds;
    case Subject::pinning:
      return binds || maps_onto_parts;
    case Subject::cpu_lists:
      return binds || maps_onto_parts || !binding.cpu_list.empty();
    case Subject::mapping:
      return !mapping.text.empty();
    default:
      return !command.ranking.text.empty();
  }
}

/// Whether all that `before` asks for still stands, since one option may speak of several subjects.
bool keeps(const Command& before, const Command& after) {
  const auto stands = []<class Value>(const Value& old, const Value& now) {
    return old == Value() || old == now;
  };
  return stands(before.mapping.text, after.mapping.text) &&
         stands(before.mapping.cores_per_rank, after.mapping.cores_per_rank) &&
         stands(before.mapping.oversubscription, after.mapping.oversubscription) &&
         stands(before.ranks_per_node, after.ranks_per_node) &&
         stands(before.binding.cpu_list, after.binding.cpu_list);
}

Command with_options(const Command& command, const Names& words) {
  Reading in{.command = command};
  // The options are to count as the first section's.
  in.command.programs.clear();
  for (auto word = words.begin(); word != words.end(); ++word) {
    in.option = *word;
    const Option& row = *std::ranges::find_if(all_options(), [&](const Option& each) {
      return has_name(list_items(each.names), std::string_view(in.option).substr(2));
    });
    in.value = row.takes == nothing ? "" : *++word;
    row.apply(in);
  }
  in.command.programs = command.programs;
  return std::move(in.command);
}

/// What `step` throws, or nothing. It runs in a child, so that it prints and changes nothing here.
std::string failure_of(const std::function<void()>& step) {
  std::array<int, 2> ends{-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  const std::string no_child = child < 0 ? "it cannot be tried: " + system_reason() : "";
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  if (child == 0) {
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    try {
      step();
    } catch (const std::exception& error) {
      const std::string_view reason = error.what();
      _exit(write(writing.get(), reason.data(), reason.size()) < 0 ? 1 : 0);
    }
    _exit(0);
  }
  writing = Descriptor();
  std::string reason = no_child;
  std::array<char, 512> block{};
  for (ssize_t size = 0; (size = read(reading.get(), block.data(), block.size())) > 0;) {
    reason.append(block.data(), size);
  }
  if (child > 0) {
    waitpid(child, nullptr, 0);
  }
  return reason;
}

/// Whether a launcher or a rank on another machine might yet refuse what `trial` adds to `own`, the
/// command as it was typed.
bool may_fail_elsewhere(const Command& own, const Command& trial) {
  const Mapping& before = own.mapping;
  const Mapping& after = trial.mapping;
  return after.cores_per_rank != before.cores_per_rank ||
         after.ranks_per_part != before.ranks_per_part || after.source != before.source ||
         (after.oversubscription == Oversubscription::forbidden &&
          before.oversubscription != after.oversubscription) ||
         (ranks_bind_themselves(own) &&
          (own.binding.cpu_list != trial.binding.cpu_list ||
           (own.binding.text != trial.binding.text && !trial.binding.none)));
}

/// Goes through everything that comes before the start of the ranks.
void rehearse(const Command& own, Command trial) {
  if (!needs_cluster(trial)) {
    const QuietHwloc quiet;
    lay_out(trial);
  } else if (may_fail_elsewhere(own, trial)) {
    give_up(wrong_usage, "mpirun cannot tell whether the job's machines can meet it");
  } else {
    launcher_call(trial);
  }
}

class Follower {
 public:
  explicit Follower(Command& command) : own_(command), command_(command) {}

  void consider(const KnownSetting& setting) {
    const ForeignSetting& row = *setting.row;
    const bool is_option = row.use == ForeignSetting::Use::option;
    const bool binds = row.subject == Subject::pinning || row.subject == Subject::binding ||
                       row.subject == Subject::cpu_lists;
    if (is_settled(row.subject, command_) ||
        (is_option ? binds && binding_is_taken_
                   : command_.binding.none && row.subject != Subject::hosts &&
                         row.subject != Subject::ranking)) {
      explain_outranked(setting);
      // It still turns off the rest of its library's binding.
      binding_is_taken_ = binding_is_taken_ || row.subject == Subject::pinning;
    } else if (!is_option) {
      warn(setting.ignored());
      binding_is_taken_ = binding_is_taken_ || binds;
    } else if (const std::string reason = follow(setting); reason.empty()) {
      binding_is_taken_ = binding_is_taken_ || binds;
    } else if (failure_of([&] { rehearse(own_, command_); }).empty()) {
      // Otherwise the job is about to be refused in any case.
      warn(setting.ignored(reason));
    }
  }

 private:
  static void explain_outranked(const KnownSetting& setting) {
    explain(setting.assignment.as_written() + " is outranked");
  }

  /// Returns why it cannot be followed, or nothing.
  std::string follow(const KnownSetting& setting) {
    const Names words = setting.words();
    Command trial;
    try {
      trial = with_options(command_, words);
    } catch (const Failure& failure) {
      return failure.what();
    }
    if (!keeps(command_, trial)) {
      explain_outranked(setting);
      return {};
    }
    const bool only_allows = words.empty() || words.front() == "--oversubscribe" ||
                             setting.row->subject == Subject::report;
    if (std::string reason = only_allows ? "" : failure_of([&] { rehearse(own_, trial); });
        !reason.empty()) {
      return reason;
    }
    if (!ranks_bind_themselves(own_) && !only_allows && ranks_bind_themselves(trial) &&
        binding_options(trial) != binding_options(command_)) {
      std::string& given_by = trial.binding.given_by;
      given_by += (given_by.empty() ? "" : " and ") + setting.assignment.name;
    }
    if (trial.binding.none && !command_.binding.none) {
      trial.binding.none_by = setting.assignment.as_written();
    }
    command_ = std::move(trial);
    explain(fmt::format("{} counts as {}", setting.assignment.as_written(),
                        words.empty() ? "the default" : joined(words, " ")));
    return {};
  }

  const Command own_;
  Command& command_;
  bool binding_is_taken_ = false;  ///< By a setting that leaves no mark on the command.
};

}  // namespace

void add_foreign_settings(const Command& command, LaunchOptions& options) {
  for (const auto& [name, value] : command.prrte_parameters) {
    if (const ForeignSetting* row = find_foreign_setting(name, value);
        row != nullptr && row->places_ranks()) {
      options.parameters.push_back({name, value});
    }
  }
  for (const Program& program : command.programs) {
    for (const Assignment& variable : program.environment) {
      const auto has_it = [&](const Program& other) {
        return std::ranges::any_of(other.environment, [&](const Assignment& each) {
          return each.name == variable.name && each.value == variable.value;
        });
      };
      if (is_foreign_variable(variable.name)) {
        (std::ranges::all_of(command.programs, has_it) ? options.variables
                                                       : options.variables_of_some)
            .push_back({variable.name, variable.value});
      }
    }
  }
}

void follow_foreign_settings(Command& command) {
  const std::vector<KnownSetting> settings = placement_settings(process_registry().sources());
  if (settings.empty()) {
    return;
  }
  Follower follower(command);
  for (const KnownSetting& setting : settings) {
    follower.consider(setting);
  }
}

}  // namespace weft::mpirun
