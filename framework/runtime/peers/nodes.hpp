// Which ranks of this job share a node, known without their records.
#pragma once

#include <cstdint>

#include "support/ranges.hpp"

namespace weft {

struct NodeStretch {
  /// Equal for ranks of one node. It means nothing to another process.
  std::uint64_t node;
  /// At least one.
  int count;
};

/// The node of the first of these ranks of the job, and how many from the first on are sure to be
/// there. The first question about another machine reads the launcher's map.
NodeStretch leading_node(StridedRange ranks);

}  // namespace weft
