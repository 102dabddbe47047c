// Reads a command line, section by section. Both families write long options with a single dash
// (-np, -genv), which getopt_long_only understands.
#include <getopt.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <utility>

#include "command/command.hpp"
#include "command/options.hpp"
#include "command/sections.hpp"
#include "command/words.hpp"
#include "support/suggestion.hpp"

namespace weft::mpirun {
namespace {

using Words = std::vector<std::string>;

/// NAME=VALUE, as MVAPICH's mpirun_rsh takes it before the program.
bool is_assignment(const std::string& word) {
  const auto end = std::ranges::find_if(
      word, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return end != word.begin() && end != word.end() && *end == '=';
}

/// A program's name may look like an assignment, as in "rate=0.1/solver".
bool names_a_file(const std::string& word, const Reading& in) {
  const char* path = std::getenv("PATH");
  Names folders = list_items(in.program.search_path + ":.:" + (path != nullptr ? path : ""), ':');
  folders.insert(folders.end(), {in.program.directory, in.common_directory});
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(std::filesystem::path(folder) / word, ignored);
  });
}

int getopt_argument(Option::Takes takes) {
  return takes == nothing ? no_argument : takes == shell ? optional_argument : required_argument;
}

/// The tables of options in getopt's form. Its answer is `first_code` plus a row of ours, where
/// the refusals follow the options.
class Getopt {
 public:
  Getopt() {
    int code = first_code;
    for (const Option& row : all_options()) {
      add(row.names, getopt_argument(row.takes), code++);
    }
    for (const Refusal& row : refused_options()) {
      add(row.names, optional_argument, code++);
    }
    table_.emplace_back();
  }

  /// Applies the options that `words` start with, and returns the rest.
  Words apply(Words words, Reading& in) const {
    words.insert(words.begin(), "mpirun");
    std::vector<char*> pointers;
    for (std::string& word : words) {
      pointers.push_back(word.data());
    }
    const int count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);

    optind = 0;
    while (!in.answered) {
      const int at = std::max(optind, 1);
      if (at + 1 < count && is_assignment(words[at]) && !names_a_file(words[at], in)) {
        const std::size_t equals = words[at].find('=');
        (in.command.programs.empty() ? in.command.environment : in.program.environment)
            .push_back({words[at].substr(0, equals), words[at].substr(equals + 1)});
        return apply({words.begin() + at + 1, words.end()}, in);
      }
      const int code = getopt_long_only(count, pointers.data(), "+:", table_.data(), nullptr);
      if (code == -1) {
        break;
      }
      in.option = words[at].substr(0, words[at].find('='));
      if (code == ':') {
        give_up(wrong_usage, "{} needs a value", in.option);
      }
      if (code < first_code && optopt >= first_code) {
        give_up(wrong_usage, "{} takes no value, so leave out '{}'", in.option,
                words[at].substr(in.option.size()));
      }
      if (code < first_code) {
        give_up(wrong_usage, "unknown option '{}'; {}", words[at], help_with(in.option));
      }
      in.value = optarg != nullptr ? optarg : "";
      if (const std::size_t row = code - first_code; row < all_options().size()) {
        if (all_options()[row].takes == shell && optarg == nullptr) {
          take_shell(words, in);
        }
        take_second_value(all_options()[row], words, in);
        all_options()[row].apply(in);
      } else {
        refuse(refused_options()[row - all_options().size()], words, in);
      }
    }
    return {words.begin() + optind, words.end()};
  }

 private:
  static constexpr int first_code = 256;

  void add(const char* names, int argument, int code) {
    for (std::string& name : list_items(names)) {
      table_.push_back({names_.emplace_back(std::move(name)).c_str(), argument, nullptr, code});
    }
  }

  static std::string help_with(std::string_view unknown) {
    unknown.remove_prefix(std::min(unknown.find_first_not_of('-'), unknown.size()));
    Names usable;
    for (const Option& row : all_options()) {
      std::ranges::move(list_items(row.names), std::back_inserter(usable));
    }
    const std::string* close = close_name(unknown, usable);
    return close != nullptr
               ? fmt::format("did you mean '{}{}'?", close->size() > 1 ? "--" : "-", *close)
               : "'mpirun --help' lists them";
  }

  static void refuse(const Refusal& row, const Words& words, Reading& in) {
    if (optarg == nullptr && static_cast<std::size_t>(optind) < words.size()) {
      in.value = words[optind++];
    }
    if (!has_name(list_items(row.harmless), lower_case(in.value))) {
      give_up(wrong_usage, "{} is not supported: {}", in.option, row.advice);
    }
  }

  /// After mpirun_rsh's -rsh comes the program, but a remote shell must never be taken for that.
  static void take_shell(const Words& words, Reading& in) {
    const std::string next = static_cast<std::size_t>(optind) < words.size() ? words[optind] : "-";
    const std::string name = next.substr(next.rfind('/') + 1);
    if (!next.starts_with('-') && (in.option != "-rsh" || name == "ssh" || name == "rsh")) {
      in.value = words[optind++];
    }
  }

  static void take_second_value(const Option& row, const Words& words, Reading& in) {
    const std::size_t equals = in.value.find('=');
    if (row.takes == Option::Takes::assignment && equals != std::string::npos) {
      in.second_value = in.value.substr(equals + 1);
      in.value.resize(equals);
    } else if (row.takes == Option::Takes::two || row.takes == Option::Takes::assignment) {
      if (static_cast<std::size_t>(optind) == words.size() || equals != std::string::npos) {
        give_up(wrong_usage, "{0} needs a name and a value, as in '{0} NAME VALUE'", in.option);
      }
      in.second_value = words[optind++];
    }
  }

  std::deque<std::string> names_;
  std::vector<option> table_;
};

void read_sections(const Getopt& options, const Words& words, Reading& in, bool from_file);

void read_app_file(const Getopt& options, const std::string& path, Reading& in) {
  const std::vector<WordLine> lines = read_word_lines(path);
  const std::size_t programs_before = in.command.programs.size();
  for (const WordLine& line : lines) {
    try {
      read_sections(options, line.words, in, true);
    } catch (const Failure& failure) {
      give_up(failure.status(), "{}: {}", line.place, failure.what());
    }
  }
  if (!in.answered && in.command.programs.size() == programs_before) {
    give_up(wrong_usage, "{} names no program", path);
  }
}

bool is_blank(const Program& program) {
  return program.arguments.empty() && !program.ranks && program.directory.empty() &&
         program.search_path.empty() && program.environment.empty() && program.withheld.empty() &&
         program.hosts.empty();
}

void read_section(const Getopt& options, Words words, Reading& in, bool from_file) {
  const JobChoices earlier = begin_section(in);
  in.program.arguments = options.apply(std::move(words), in);
  end_section(in, earlier);
  const Words files = std::exchange(in.app_files, {});
  if (in.answered || in.command.singleton_socket) {
    return;
  }
  if (files.empty()) {
    if (from_file && is_blank(in.program)) {
      // A line of the job's options, or what follows a colon at the end of one.
      return;
    }
    if (in.program.arguments.empty()) {
      give_up(wrong_usage, "no program is named; the form is 'mpirun -n 4 PROGRAM [ARGUMENTS]'");
    }
    in.command.programs.push_back(std::move(in.program));
    return;
  }
  if (from_file) {
    give_up(wrong_usage, "a file of programs cannot name another");
  }
  if (!in.program.arguments.empty() || in.program.ranks) {
    give_up(wrong_usage, "with a file of programs, each program and its -n belong in the file");
  }
  if (in.command.hosts.empty()) {
    in.command.hosts = in.program.hosts;
  }
  for (const std::string& path : files) {
    read_app_file(options, path, in);
  }
}

void read_sections(const Getopt& options, const Words& words, Reading& in, bool from_file) {
  for (auto first = words.begin(); !in.answered; ++first) {
    const auto colon = std::find(first, words.end(), ":");
    read_section(options, {first, colon}, in, from_file);
    if ((first = colon) == words.end()) {
      break;
    }
  }
}

}  // namespace

std::optional<Command> parse_command_line(const Words& words) {
  if (words.empty()) {
    std::fputs(usage().c_str(), stderr);
    give_up(wrong_usage, "no program is named");
  }
  Reading in;
  read_sections(Getopt(), words, in, false);
  if (in.answered) {
    return std::nullopt;
  }

  Command& command = in.command;
  for (Program& program : command.programs) {
    program.directory = program.directory.empty() ? in.common_directory : program.directory;
  }
  const char* limit = std::getenv("MPIEXEC_TIMEOUT");
  if (!command.timeout && !command.singleton_socket && limit != nullptr && *limit != '\0') {
    command.timeout = std::chrono::seconds(parse_number(limit, "MPIEXEC_TIMEOUT", -1));
  }
  if (command.timeout && command.timeout->count() <= 0) {
    command.timeout.reset();
  }
  return std::move(command);
}

}  // namespace weft::mpirun
