// What the user asked mpirun for, as plain data.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>
#include <weft/error.hpp>

#include "command/output_plan.hpp"
#include "command/places.hpp"

namespace weft::mpirun {

/// mpirun's own exit statuses.
enum Status : int {
  failed = 1,
  wrong_usage = 2,
  timed_out = 110,
  not_executable = 126,
  not_found = 127,
  signalled = 128  ///< Plus the signal's number.
};

/// Stops mpirun, or one spawn, with a message and an exit status.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

template <class... Arguments>
[[noreturn]] void give_up(int status, fmt::format_string<Arguments...> format,
                          const Arguments&... arguments) {
  throw Failure(status, fmt::vformat(format, fmt::make_format_args(arguments...)));
}

/// An environment variable or a parameter.
struct Assignment {
  std::string name;
  std::string value;
};

/// One section of a command line: a program, and the options that apply to it alone.
struct Program {
  std::vector<std::string> arguments;  ///< The program's name comes first.
  std::optional<int> ranks;
  std::string directory;    ///< Empty for mpirun's own.
  std::string search_path;  ///< Folders to look in before PATH, separated by colons.
  std::vector<Assignment> environment;
  std::vector<std::string> withheld;  ///< Variables of ours that it does not inherit.
  std::vector<Host> hosts;
  bool shares_hosts =
      false;  ///< They are a host file's, which programs that name it fill together.
};

/// Every program must have its count.
inline long count_ranks(const std::vector<Program>& programs) {
  long ranks = 0;
  for (const Program& program : programs) {
    ranks += *program.ranks;
  }
  return ranks;
}

struct Command {
  std::vector<Program> programs;
  std::vector<Host> hosts;  ///< For programs that name none of their own.
  std::optional<int> ranks_per_node;
  std::optional<int> universe_size;
  Mapping mapping;
  Ranking ranking;
  Binding binding;
  Display display;
  /// From `mpirun --start-rank`'s caller: where some ranks differ from `binding`.
  std::vector<std::string> own_bindings;

  std::vector<Assignment> parameters;  ///< From --mca, in order.
  std::vector<std::string> tune_files;
  std::vector<Assignment> environment;  ///< For every program; a program's own come after.
  std::vector<std::string> withheld;    ///< Variables of ours that no program inherits.
  std::vector<Assignment> prrte_parameters;
  bool explain = false;
  std::string abi = "any";  ///< Whose libraries Weft's replace: as given to --abi.

  std::optional<int> input_rank = 0;  ///< Who reads standard input.
  OutputPlan output;
  std::optional<std::chrono::seconds> timeout;
  bool stacks = false;  ///< Whether a report on a deadlock, a time limit or SIGTERM has them.
  std::chrono::seconds kill_after{2};  ///< How long ranks have to obey a signal that we pass on.

  /// Set when a program with no launcher started us in order to spawn: our socket to it.
  std::optional<int> singleton_socket;
};

/// Throws a Failure for a wrong command line. Returns nothing once --help or --version is answered.
std::optional<Command> parse_command_line(const std::vector<std::string>& words);

}  // namespace weft::mpirun
