// Finding this user's roots, and asking them.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "ps/dialogue.hpp"

namespace weft::ps {

struct Reply {
  pid_t root = 0;
  /// Its refusal also tells of a root that is stopped or silent. Its command is always there.
  mpirun::PsAnswer answer;
  /// Since the root started.
  double seconds = 0;
};

/// In order of pid. It takes a few seconds at most, however many are silent.
std::vector<Reply> ask_all_roots(const mpirun::PsQuestion& question);

/// `pid` is a root's, or that of a rank or a launcher of its job. Throws a Failure if there is no
/// answer.
Reply ask_about(pid_t pid, const mpirun::PsQuestion& question);

}  // namespace weft::ps
