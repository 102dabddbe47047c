// The table of mpirun's options: Open MPI's and MPICH's, side by side.
#include "command/options.hpp"

#include <cstdio>
#include <cstdlib>

#include "command/hosts.hpp"
#include "command/policies.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

using enum Option::Takes;

int number_given(const Reading& in, int least = 1) {
  return parse_number(in.value, in.option, least);
}

Assignment variable(const Reading& in, const std::string& name, const std::string& value) {
  if (name.empty()) {
    give_up(wrong_usage, "{} needs the name of a variable", in.option);
  }
  return {name, value};
}

/// A name alone takes our own value, which matters on other hosts.
void export_variable(Reading& in, std::vector<Assignment>& to, const std::string& word) {
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    to.push_back(variable(in, word.substr(0, equals), word.substr(equals + 1)));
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

void choose_output(Reading& in) {
  for (const std::string& word : list_items(lower_case(in.value))) {
    if (word == "tag") {
      in.command.labels = Labels::open_mpi;
    } else if (word == "merge" || word == "merge-stderr-to-stdout") {
      in.command.merge_errors_into_output = true;
    } else {
      give_up(wrong_usage, "{} knows 'tag' and 'merge', but not '{}'", in.option, word);
    }
  }
}

void answer(Reading& in, const std::string& text) {
  std::fputs(text.c_str(), stdout);
  in.answered = true;
}

void ignore(Reading& /*in*/) {}

constexpr Option option_table[] = {
    {"n,np,c", one, "N", "how many ranks run this program (default: one for each core)",
     [](Reading& in) { in.program.ranks = number_given(in); }},
    {"N,npernode,ppn", one, "N", "ranks on each host",
     [](Reading& in) { in.command.ranks_per_node = number_given(in); }},
    {"pernode", nothing, "", nullptr, [](Reading& in) { in.command.ranks_per_node = 1; }},
    {"app,configfile", one, "FILE", "read programs from a file, one section on each line",
     [](Reading& in) { in.app_files.push_back(in.value); }},
    {"H,host", one, "A:2,B", "the hosts of this program, with their slots",
     [](Reading& in) { add_host_list(in.program.hosts, in.value); }},
    {"hosts,hostlist", one, "A:2,B", "the hosts of the job",
     [](Reading& in) { add_host_list(in.command.hosts, in.value); }},
    {"f,hostfile,machinefile", one, "FILE", "lines of 'HOST slots=N' or 'HOST:N'",
     [](Reading& in) { add_host_file(in.command.hosts, in.value); }},
    {"wdir,wd", one, "FOLDER", "this program's working directory",
     [](Reading& in) { in.program.directory = in.value; }},
    {"path", one, "FOLDERS", "where to look for this program before PATH",
     [](Reading& in) { in.program.search_path = in.value; }},
    {"usize", one, "N", "the value of MPI_UNIVERSE_SIZE",
     [](Reading& in) {
       if (lower_case(in.value) != "system" && lower_case(in.value) != "infinite") {
         in.command.universe_size = number_given(in);
       }
     }},

    {"mca,gmca,omca", two, "NAME VALUE", "set a parameter; weft_info --all lists them",
     [](Reading& in) {
       in.command.parameters.push_back({in.value, in.second_value});
     }},
    {"tune", one, "FILE", "read -mca and -x options from a file",
     [](Reading& in) { in.command.tune_files.push_back(in.value); }},
    {"initial-errhandler", one, "NAME", "the error handler to start with: mpi_errors_return, say",
     [](Reading& in) {
       in.command.parameters.push_back({"mpi_initial_errhandler", in.value});
     }},
    {"prtemca", two, "NAME VALUE", "set a parameter of PRRTE, for a job on several hosts",
     [](Reading& in) {
       in.command.prrte_parameters.push_back({in.value, in.second_value});
     }},
    {"abi", one, "NAME", "what the programs were built for: standard (the default) or mpich",
     [](Reading& in) {
       if (in.value != "standard" && in.value != "mpich") {
         give_up(wrong_usage, "{} knows 'standard' and 'mpich', but not '{}'", in.option, in.value);
       }
       in.command.mpich_abi = in.value == "mpich";
     }},
    {"explain", nothing, "", "say what was chosen and why, and where settings came from",
     [](Reading& in) { in.command.explain = true; }},
    {"x", one, "NAME[=VALUE]", "set a variable: in the first section, for every program",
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

    {"map-by", one, "PART", "deal ranks onto: core, numa, package, ppr:N:PART; add :PE=N",
     [](Reading& in) { apply_mapping(in.command, in.value); }},
    {"npersocket", one, "", nullptr,
     [](Reading& in) { apply_mapping(in.command, "ppr:" + in.value + ":package"); }},
    {"cpus-per-proc,cpus-per-rank", one, "", nullptr,
     [](Reading& in) { in.command.mapping.cores_per_rank = number_given(in); }},
    {"bind-to", one, "PART", "bind each rank to: none, hwthread, core, numa, package",
     [](Reading& in) { apply_binding(in.command, in.value); }},
    {"cpu-set,cpu-list", one, "LIST", "stay on these CPUs, as in 0-3,8",
     [](Reading& in) { in.command.binding.cpu_list = in.value; }},
    {"use-hwthread-cpus", nothing, "", "count each hardware thread as a core",
     [](Reading& in) { in.command.binding.threads_are_cores = true; }},
    {"report-bindings,display-map", nothing, "", "print each rank's CPUs",
     [](Reading& in) { in.command.binding.report = true; }},

    {"stdin", one, "RANK", "which rank reads standard input, or none (default: 0)",
     [](Reading& in) {
       in.command.input_rank =
           in.value == "none" ? std::nullopt : std::optional(number_given(in, 0));
     }},
    {"tag-output", nothing, "", "start each line with [JOB,RANK]<stdout>:",
     [](Reading& in) { in.command.labels = Labels::open_mpi; }},
    {"l,prepend-rank", nothing, "", "start each line with [RANK]",
     [](Reading& in) { in.command.labels = Labels::mpich; }},
    {"merge-stderr-to-stdout", nothing, "", "send the ranks' errors to standard output",
     [](Reading& in) { in.command.merge_errors_into_output = true; }},
    {"output", one, "", nullptr, choose_output},
    {"timeout", one, "SECONDS", "end the job after this long, with status 110",
     [](Reading& in) { in.command.timeout = std::chrono::seconds(number_given(in, 0)); }},
    {"kill-after", one, "SECONDS", "how long ranks have to obey a signal (default: 2)",
     [](Reading& in) { in.command.kill_after = std::chrono::seconds(number_given(in, 0)); }},

    {"h,help", nothing, "", "print this text", [](Reading& in) { answer(in, usage()); }},
    {"V,version", nothing, "", "print the version",
     [](Reading& in) { answer(in, "mpirun (Weft) " WEFT_VERSION "\n"); }},
    {"serve-singleton", one, "", nullptr,
     [](Reading& in) { in.command.singleton_socket = number_given(in, 0); }},

    // What these ask of other launchers, ours does anyway.
    {"oversubscribe,allow-run-as-root,genvall,envall,q,quiet,v,verbose,disable-hostname-"
     "propagation",
     nothing, "", nullptr, ignore},
    {"prefix", one, "", nullptr, ignore},

    {"rankfile,rf,rank-by", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage, "{} is not supported; use --map-by and --bind-to", in.option);
     }},
    {"output-filename,outfile-pattern,errfile-pattern", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage,
               "{} is not supported; use --tag-output, or a wrapper that redirects by $PMIX_RANK",
               in.option);
     }},
    {"genvnone,envnone", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage, "{} is not supported; start mpirun with 'env -i'", in.option);
     }},
};

}  // namespace

std::span<const Option> all_options() {
  return option_table;
}

std::string usage() {
  std::string text =
      "usage: mpirun [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...\n\n"
      "Starts an MPI job. Every option works with one dash or two.\n\n";
  for (const Option& option : option_table) {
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
