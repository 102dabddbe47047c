// Collectives in two levels: within each node, and among one leader from each.
#pragma once

#include <weft/coll/placement.hpp>

#include "team.hpp"

namespace weft::basic {

/// Writes the call's schedule and returns true, if it is one that goes by the nodes.
bool compose_by_node(const Team& all, const Placement& placement, const weft_coll_call& call);

}  // namespace weft::basic
