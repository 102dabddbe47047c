// What the user asked mpirun for, as plain data.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>
#include <weft/error.hpp>

#include "command/output_plan.hpp"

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

/// A machine from a host list or a host file. Repeated names are merged.
struct Host {
  std::string name;
  std::optional<int> slots;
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
};

/// A part of a machine, from the smallest to the whole.
enum class Level { hardware_thread, core, l1_cache, l2_cache, l3_cache, numa, package, node };

struct Mapping {
  std::string text;                   ///< As given to --map-by.
  std::optional<Level> round_robin;   ///< Ranks are dealt onto these in turn.
  std::optional<int> ranks_per_part;  ///< With `round_robin`: this many in a row onto each.
  std::optional<int> cores_per_rank;
};

struct Binding {
  std::string text;  ///< As given to --bind-to.
  bool none = false;
  std::optional<Level> level;
  bool threads_are_cores = false;
  std::string cpu_list;  ///< The CPUs to stay inside, as in "0-3,8", or empty.
  bool report = false;
};

struct Command {
  std::vector<Program> programs;
  std::vector<Host> hosts;  ///< For programs that name none of their own.
  std::optional<int> ranks_per_node;
  std::optional<int> universe_size;
  Mapping mapping;
  Binding binding;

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
  std::chrono::seconds kill_after{2};  ///< How long ranks have to obey a signal that we pass on.

  /// Set when a program with no launcher started us in order to spawn: our socket to it.
  std::optional<int> singleton_socket;
};

/// Throws a Failure for a wrong command line. Returns nothing once --help or --version is answered.
std::optional<Command> parse_command_line(const std::vector<std::string>& words);

}  // namespace weft::mpirun
