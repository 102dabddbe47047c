// Builds the compiler's command line, then runs or prints it.
#include "wrapper.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <weft/error.hpp>

#include "arguments.hpp"
#include "second_mpi.hpp"
#include "shell.hpp"
#include "support/prefix.hpp"

namespace weft {
namespace {

constexpr const char* wrapper_help = R"(Usage: {0} [OPTION]... [COMPILER ARGUMENT]...
Runs the {1} compiler with the flags that a program needs to use Weft.

  -cc=, -cxx=, -fc=COMMAND   the compiler; else ${2}; else {3}
  -show, -showme             print the command instead of running it
  -compile-info, -link-info  print the command for compiling, or for linking
  -showme:compile            print only the compiler flags
  -showme:link               print only the linker flags
  -showme:command, -showme:incdirs, -showme:libdirs, -showme:libs, -showme:version
)";

/// Set while the compiler runs, to catch a compiler that is one of these wrappers again.
constexpr const char* running_variable = "WEFT_WRAPPER_RUNNING";

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string include_folder() {
  return installation_prefix() + "/include";
}
std::string library_folder() {
  return installation_prefix() + "/lib";
}

bool is_fortran(const Wrapper& wrapper) {
  return std::string_view(wrapper.language) == "Fortran";
}

/// A program that includes mpif.h passes buffers of different types to one subroutine.
Names compile_flags(const Wrapper& wrapper) {
  return Names{"-I" + include_folder()} +
         (is_fortran(wrapper) ? Names{"-fallow-argument-mismatch"} : Names());
}

/// These go before the user's arguments, so that our folder is searched before another MPI's.
/// The first holds libmpi.so and its kin, for makefiles that name those.
Names search_flags() {
  const std::string folder = library_folder();
  const bool splits = folder.find(',') != std::string::npos;
  return Names{"-L" + folder + "/mpi-home/lib", "-L" + folder} +
         (splits ? Names{"-Xlinker", "-rpath", "-Xlinker", folder} : Names{"-Wl,-rpath," + folder});
}

/// A sanitizer's run-time library must be linked into the program itself.
Names library_flags(const Wrapper& wrapper) {
  const std::string_view sanitizers = WEFT_SANITIZE;
  return (is_fortran(wrapper) ? Names{"-lmpifort_abi"} : Names()) + Names{"-lmpi_abi"} +
         (sanitizers.empty() ? Names() : Names{"-fsanitize=" WEFT_SANITIZE});
}

/// A command such as "ccache gcc" is split at its blanks, unless it names one file.
Names compiler_command(const Wrapper& wrapper, const WrapperArguments& arguments) {
  const char* variable = std::getenv(wrapper.compiler_variable);
  for (const std::string& command :
       Names{arguments.compiler, variable == nullptr ? "" : variable}) {
    if (!trimmed(command).empty()) {
      return access(command.c_str(), X_OK) == 0 ? Names{command} : list_items(command, ' ');
    }
  }
  return {wrapper.default_compiler};
}

Names whole_command(const Wrapper& wrapper, const WrapperArguments& arguments, bool linking) {
  const Names start = compiler_command(wrapper, arguments) + compile_flags(wrapper);
  return linking ? start + search_flags() + arguments.passed_on + library_flags(wrapper)
                 : start + arguments.passed_on;
}

std::string answer(const Wrapper& wrapper, const WrapperArguments& arguments, Query query) {
  switch (query) {
    case Query::whole_command:
      return shell_line(whole_command(wrapper, arguments, !arguments.stops_before_linking));
    case Query::compile_command:
      return shell_line(whole_command(wrapper, arguments, false));
    case Query::link_command:
      return shell_line(whole_command(wrapper, arguments, true));
    case Query::compiler:
      return shell_line(compiler_command(wrapper, arguments));
    case Query::compile_flags:
      return shell_line(compile_flags(wrapper));
    case Query::link_flags:
      return shell_line(search_flags() + library_flags(wrapper));
    case Query::include_folders:
      return shell_line({include_folder()});
    case Query::library_folders:
      return shell_line({library_folder()});
    case Query::libraries:
      return is_fortran(wrapper) ? "mpifort_abi mpi_abi\n" : "mpi_abi\n";
    case Query::version:
      return fmt::format("{}: Weft {} (Language: {})\n", wrapper.name, WEFT_VERSION,
                         wrapper.language);
    case Query::help:
      break;
  }
  return fmt::format(wrapper_help, wrapper.name, wrapper.language, wrapper.compiler_variable,
                     wrapper.default_compiler);
}

/// Returns only if the compiler cannot be started.
int become_compiler(const Wrapper& wrapper, Names command) {
  std::vector<char*> words;
  for (std::string& word : command) {
    words.push_back(word.data());
  }
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  const std::string reason = system_reason();
  fmt::print(stderr, "{}: cannot run the compiler {}: {}; name another with {} or -cc=\n",
             wrapper.name, in_quotes(command.front()), reason, wrapper.compiler_variable);
  return 127;
}

/// A packaged library brings the MPI that it was built for, and the linker sees no fault in that.
int link_and_check(const Wrapper& wrapper, const Names& command, const std::string& output) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t linker = fork();
  if (linker <= 0) {
    return become_compiler(wrapper, command);
  }
  int status = 0;
  waitpid(linker, &status, 0);
  if (status != 0) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  if (const std::optional<std::string> other = second_mpi_of(output)) {
    fmt::print(stderr,
               "{}: warning: {} needs {}, and one process cannot use both that MPI and Weft; to "
               "keep a library that was built for it, build with that MPI's own {}, and run the "
               "result with Weft's mpirun\n",
               wrapper.name, in_quotes(output), *other, wrapper.name);
  }
  return 0;
}

int run_compiler(const Wrapper& wrapper, const WrapperArguments& arguments) {
  const bool linking = arguments.has_input && !arguments.stops_before_linking;
  if (linking && has_name(arguments.passed_on, "-static")) {
    fail(WEFT_ERR_ARG, "-static cannot work, because Weft loads its components at run time");
  }
  if (std::getenv(running_variable) != nullptr) {
    fail(WEFT_ERR_ARG, "the compiler is itself a wrapper of Weft's; set {} to a real compiler",
         wrapper.compiler_variable);
  }
  setenv(running_variable, "1", 1);
  const Names command = whole_command(wrapper, arguments, linking);
  return linking && arguments.has_library ? link_and_check(wrapper, command, arguments.output)
                                          : become_compiler(wrapper, command);
}

}  // namespace

int run_wrapper(const Wrapper& wrapper, const Names& words) {
  try {
    const WrapperArguments arguments = read_wrapper_arguments(words);
    if (!arguments.query) {
      return run_compiler(wrapper, arguments);
    }
    fmt::print("{}", answer(wrapper, arguments, *arguments.query));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", wrapper.name, error.what());
    return 2;
  }
}

}  // namespace weft
