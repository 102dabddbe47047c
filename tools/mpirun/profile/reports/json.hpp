// The profile as JSON. docs/profiling.md has the format, in which a field may only be added.
#pragma once

#include <span>

#include "profile/findings/findings.hpp"
#include "profile/reports/whole_file.hpp"

namespace weft::mpirun {

void write_json(std::span<const JudgedJob> jobs, WholeFile& file);

}  // namespace weft::mpirun
