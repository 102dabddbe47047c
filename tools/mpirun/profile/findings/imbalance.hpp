// The findings that say which ranks the others waited for, and where.
#pragma once

#include <vector>

#include "profile/findings/findings.hpp"

namespace weft::mpirun {

/// In no order.
std::vector<Finding> find_imbalance(const JobSummary& job);

}  // namespace weft::mpirun
