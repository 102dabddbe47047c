// The ranks' calls as a timeline, in the JSON form of the Chrome trace format.
#pragma once

#include <span>

#include "profile/findings/findings.hpp"
#include "profile/reports/whole_file.hpp"

namespace weft::mpirun {

/// For all the jobs together, so that a viewer can open the file.
constexpr std::size_t most_trace_events = 500'000;

void write_trace(std::span<const JudgedJob> jobs, WholeFile& file);

}  // namespace weft::mpirun
