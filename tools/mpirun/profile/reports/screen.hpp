// The profile as one screen of text, whatever the number of ranks.
#pragma once

#include <span>
#include <string>

#include "profile/findings/findings.hpp"

namespace weft::mpirun {

/// The notes are printable lines on the files. It has no last line end.
std::string screen_of(std::span<const JudgedJob> jobs, const Names& notes);

/// "solver: 8 ranks on 2 hosts, 2.41 s".
std::string title_of(const JobSummary& job);

}  // namespace weft::mpirun
