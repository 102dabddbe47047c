// The profile as one web page that needs nothing else. Its sources are in the folder page/.
#pragma once

#include <span>

#include "profile/findings/findings.hpp"
#include "profile/reports/whole_file.hpp"

namespace weft::mpirun {

void write_page(std::span<const JudgedJob> jobs, WholeFile& file);

}  // namespace weft::mpirun
