// The tables of mpirun's options: Open MPI's and MPICH's, side by side.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "command/command.hpp"

namespace weft::mpirun {

/// What has been read so far, and the option at hand.
struct Reading {
  Command command;
  Program program;                     ///< The section being read.
  std::vector<std::string> app_files;  ///< Named by this section.
  std::string common_directory;        ///< For the programs that name none.
  /// Set once an earlier program has given the job its hosts: those that this section adds.
  std::optional<std::vector<Host>> later_hosts;
  bool answered = false;  ///< By --help or --version.

  std::string option;  ///< As typed.
  std::string value;
  std::string second_value;
};

struct Option {
  enum class Takes {
    nothing,
    one,
    two,
    assignment,  ///< NAME=VALUE, or NAME VALUE.
    shell        ///< A remote shell, as in Intel MPI, or nothing, as in mpirun_rsh.
  };

  const char* names;  ///< Separated by commas. Each works with one dash or two.
  Takes takes;
  const char* placeholder;
  const char* help;  ///< Null to leave the option out of --help.
  void (*apply)(Reading& reading);
};

/// Options that ask for what Weft lacks. They are refused before their values are looked at, so a
/// value is never taken for the program.
struct Refusal {
  const char* names;
  const char* advice;
  const char* harmless = nullptr;  ///< The values, if any, with which they ask for nothing.
};

using enum Option::Takes;

/// The value of the option at hand, as a number.
int number_given(const Reading& in, int least = 1);

std::span<const Option> placement_options();
std::span<const Option> stream_options();
std::span<const Option> borrowed_options();
/// Those, after the general ones.
std::span<const Option> all_options();
std::span<const Refusal> refused_options();
std::string usage();

}  // namespace weft::mpirun
