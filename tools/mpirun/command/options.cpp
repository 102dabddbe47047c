// The options for programs, their settings and their end, and the list of all options.
#include "command/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "command/variables.hpp"
#include "command/words.hpp"
#include "support/text.hpp"

namespace weft::mpirun {
namespace {

Assignment variable(const Reading& in, const std::string& name, const std::string& value) {
  if (name.empty()) {
    give_up(wrong_usage, "{} needs the name of a variable", in.option);
  }
  return {name, value};
}

/// A name alone takes our own value, which matters on other hosts. "UCX_*" stands for all such.
void export_variable(Reading& in, std::vector<Assignment>& to, const std::string& word) {
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    to.push_back(variable(in, word.substr(0, equals), word.substr(equals + 1)));
  } else if (word.ends_with('*')) {
    const std::string_view start(word.data(), word.size() - 1);
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (const std::string_view own = *entry;
          own.starts_with(start) && own.find('=', 1) != std::string::npos && own.front() != '=') {
        export_variable(in, to, *entry);
      }
    }
  } else if (const char* value = std::getenv(word.c_str())) {
    to.push_back(variable(in, word, value));
  } else {
    fmt::print(stderr, "weft: {} {}: that variable is not set\n", in.option, word);
  }
}

void export_list(Reading& in, std::vector<Assignment>& to) {
  for (const std::string& name : list_items(in.value)) {
    export_variable(in, to, name);
  }
}

void withhold(Names& withheld, const Names& more) {
  withheld.insert(withheld.end(), more.begin(), more.end());
}

void answer(Reading& in, const std::string& text) {
  std::fputs(text.c_str(), stdout);
  in.answered = true;
}

bool is_program(const std::string& path) {
  std::error_code ignored;
  std::string start(4, '\0');
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0 &&
         std::ifstream(path).read(start.data(), std::ssize(start)) &&
         (start == "\177ELF" || start.starts_with("#!/"));
}

/// Intel MPI has a -tune that takes no value.
void add_tune_file(Reading& in) {
  if (in.value.starts_with('-') || is_program(in.value)) {
    give_up(wrong_usage,
            "{} needs a file of -mca and -x options, not {}; if it is Intel MPI's, leave it out",
            in.option, in_quotes(in.value));
  }
  in.command.tune_files.push_back(in.value);
}

/// Intel MPI's -trace takes no value, and the program would be overwritten.
void name_output(Reading& in, const char* parameter) {
  if (in.value.empty() || in.value.starts_with('-') || is_program(in.value)) {
    give_up(wrong_usage, "{} needs the name of a file to write, but {} is {}", in.option,
            in_quotes(in.value), is_program(in.value) ? "a program" : "none");
  }
  in.command.parameters.push_back({parameter, in.value});
}

void choose_abi(Reading& in) {
  const Names known = {"any", "mpich", "openmpi", "standard", "none"};
  if (std::ranges::count(known, in.value) == 0) {
    give_up(wrong_usage, "{} knows {}, but not '{}'", in.option, joined(known, ", "), in.value);
  }
  in.command.abi = in.value;
}

constexpr Option general_table[] = {
    {"n,np,c", one, "N", "how many ranks run this program (default: one for each core)",
     [](Reading& in) { in.program.ranks = number_given(in); }},
    {"app,configfile", one, "FILE", "read programs from a file, one section on each line",
     [](Reading& in) { in.app_files.push_back(in.value); }},
    {"wdir,wd", one, "FOLDER", "this program's working directory",
     [](Reading& in) { in.program.directory = in.value; }},
    {"gwdir", one, "", nullptr, [](Reading& in) { in.common_directory = in.value; }},
    {"path", one, "FOLDERS", "where to look for this program before PATH",
     [](Reading& in) { in.program.search_path = in.value; }},
    {"usize", one, "N", "the value of MPI_UNIVERSE_SIZE",
     [](Reading& in) {
       if (lower_case(in.value) != "system" && lower_case(in.value) != "infinite") {
         in.command.universe_size = number_given(in);
       }
     }},

    {"mca,gmca,omca,gomca", two, "NAME VALUE", "set a parameter; weft_info --all lists them",
     [](Reading& in) {
       in.command.parameters.push_back({in.value, in.second_value});
     }},
    {"tune", one, "FILE", "read -mca and -x options from a file", add_tune_file},
    {"initial-errhandler", one, "NAME", "the error handler to start with: mpi_errors_return, say",
     [](Reading& in) {
       in.command.parameters.push_back({"mpi_initial_errhandler", in.value});
     }},
    {"prtemca", two, "NAME VALUE", "set a parameter of PRRTE, for a job on several hosts",
     [](Reading& in) {
       in.command.prrte_parameters.push_back({in.value, in.second_value});
     }},
    {"abi", one, "NAME",
     "whose programs run on Weft: any (default), mpich, openmpi, standard, none", choose_abi},
    {"explain", nothing, "", "say what was chosen and why, and where settings came from",
     [](Reading& in) { in.command.explain = true; }},
    {"profile", nothing, "", "at the end, say where the time went and who waited for whom",
     [](Reading& in) {
       in.command.parameters.push_back({"mpi_profile", "true"});
     }},
    {"profile-output", one, "PREFIX", "the same, and write PREFIX.json and PREFIX.html",
     [](Reading& in) { name_output(in, "mpi_profile_output"); }},
    {"trace", one, "FILE", "the same, and write a timeline that Perfetto opens",
     [](Reading& in) { name_output(in, "mpi_trace"); }},
    {"x,set-env", one, "NAME[=VALUE]", "set a variable: in the first section, for every program",
     [](Reading& in) {
       const bool first = in.command.programs.empty();
       export_variable(in, first ? in.command.environment : in.program.environment, in.value);
     }},
    {"genv", assignment, "NAME VALUE", "set a variable for every program",
     [](Reading& in) {
       in.command.environment.push_back(variable(in, in.value, in.second_value));
     }},
    {"env", assignment, "NAME VALUE", "set a variable for this program",
     [](Reading& in) {
       in.program.environment.push_back(variable(in, in.value, in.second_value));
     }},
    {"genvlist", one, "", nullptr, [](Reading& in) { export_list(in, in.command.environment); }},
    {"envlist", one, "", nullptr, [](Reading& in) { export_list(in, in.program.environment); }},
    {"genvnone", nothing, "", "pass on only the variables that are named, and those of a login",
     [](Reading& in) { withhold(in.command.withheld, inherited_variables()); }},
    {"envnone", nothing, "", nullptr,
     [](Reading& in) { withhold(in.program.withheld, inherited_variables()); }},
    {"genvexcl,unset-env", one, "A,B", "keep these variables from every program",
     [](Reading& in) { withhold(in.command.withheld, list_items(in.value)); }},
    {"envexcl", one, "", nullptr,
     [](Reading& in) { withhold(in.program.withheld, list_items(in.value)); }},

    {"timeout", one, "SECONDS", "end the job after this long, with status 110",
     [](Reading& in) { in.command.timeout = std::chrono::seconds(number_given(in, 0)); }},
    {"get-stack-traces", nothing, "", "show stacks at a time limit, SIGTERM or a deadlock",
     [](Reading& in) { in.command.stacks = true; }},
    {"kill-after", one, "SECONDS", "how long ranks have to obey a signal (default: 2)",
     [](Reading& in) { in.command.kill_after = std::chrono::seconds(number_given(in, 0)); }},

    {"h,help", nothing, "", "print this text", [](Reading& in) { answer(in, usage()); }},
    {"V,version,info", nothing, "", "print the version",
     [](Reading& in) { answer(in, "mpirun (Weft) " WEFT_VERSION "\n"); }},
    {"serve-singleton", one, "", nullptr,
     [](Reading& in) { in.command.singleton_socket = number_given(in, 0); }},

};

}  // namespace

int number_given(const Reading& in, int least) {
  return parse_number(in.value, in.option, least);
}

std::span<const Option> all_options() {
  static const std::vector<Option> all = [] {
    std::vector<Option> joined;
    for (const auto table : {std::span<const Option>(general_table), placement_options(),
                             stream_options(), borrowed_options()}) {
      joined.insert(joined.end(), table.begin(), table.end());
    }
    return joined;
  }();
  return all;
}

std::string usage() {
  std::string text =
      "usage: mpirun [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...\n\n"
      "Starts an MPI job. Every option works with one dash or two.\n\n";
  for (const Option& option : all_options()) {
    if (option.help == nullptr) {
      continue;
    }
    std::string names;
    for (const std::string& name : list_items(option.names)) {
      names += fmt::format("{}{}{}", names.empty() ? "" : ", ", name.size() > 1 ? "--" : "-", name);
    }
    text += fmt::format("  {:<36} {}\n", names + " " + option.placeholder, option.help);
  }
  return text;
}

}  // namespace weft::mpirun
