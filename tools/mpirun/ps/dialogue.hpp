// What weft_ps asks of a root, and the answers. One connection carries one of each. The root does
// the wording, so the two need not be of the same release.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "picture/picture.hpp"

namespace weft::mpirun {

struct PsQuestion {
  /// If not, only the census is wanted.
  bool picture = false;
  bool stacks = false;
  bool json = false;
  /// In order. If there are none, all.
  std::vector<int> ranks{};
  /// Unless it is 0, the root refuses if this is not one of its ranks on its own host.
  int holding_process = 0;

  /// How long the root may take to ask its ranks.
  std::chrono::milliseconds patience() const { return std::chrono::seconds(stacks ? 20 : 2); }
};

struct PsAnswer {
  /// Follows "job 123 ". If it is not empty, it is all there is.
  std::string refusal{};
  Census census{};
  /// Empty if it is the root's own command line.
  std::vector<std::string> command{};
  /// Lines, or a JSON document.
  std::string picture{};
};

/// Those that decode throw BrokenFields.
std::string encode(const PsQuestion& question);
PsQuestion decode_question(std::string_view bytes);
std::string encode(const PsAnswer& answer);
PsAnswer decode_answer(std::string_view bytes);

/// As the first word, makes weft_ps read stacks for a monitor. Then come the milliseconds that it
/// may take, and the processes. For each it writes a ProcessStacks to its standard output.
inline constexpr const char* read_stacks_option = "--read-stacks";

struct ProcessStacks {
  int pid = 0;
  std::vector<ThreadStack> threads{};
  std::string why_none{};
};

std::string encode(const ProcessStacks& stacks);
/// Those that are whole.
std::vector<ProcessStacks> decode_stacks(std::string_view bytes);

}  // namespace weft::mpirun
