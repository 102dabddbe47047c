// Where the user wants the ranks' output, and what is to stand before each line.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace weft::mpirun {

/// Labels and file names are format strings, whose fields machine/routing.cpp fills in.
struct OutputPlan {
  std::string time_label;
  std::string rank_label;
  bool labels_stream = false;  ///< The label ends in "<stdout>: " or "<stderr>: ".

  std::array<std::string, 2> files;  ///< For output and for errors. Empty for mpirun's own stream.
  bool copy = false;                 ///< What goes to a file goes to mpirun's own stream too.

  bool merge_errors = false;
  std::optional<int> only_rank;  ///< The others' output is not wanted.
  bool lists_exit_codes = false;
  /// The job outlives deaths, and only relays can tell how each rank has ended.
  bool needs_statuses = false;
  bool relayed = false;  ///< For a rank of another launcher: mpirun follows the plan, from afar.

  std::string label() const {
    return time_label + rank_label + (labels_stream ? "<{stream}>: " : "");
  }

  bool has_files() const { return !files[0].empty() || !files[1].empty() || only_rank; }

  /// Whether it can be followed without knowing which rank wrote what.
  bool is_plain() const {
    return label().empty() && !has_files() && !lists_exit_codes && !needs_statuses;
  }
};

}  // namespace weft::mpirun
