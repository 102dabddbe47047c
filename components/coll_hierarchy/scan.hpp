// Inclusive and exclusive scans, where each node holds consecutive ranks.
#pragma once

#include "levels.hpp"

namespace weft::hierarchy {

/// Declines long data, which is better off flowing down a chain of all the ranks.
weft_status scan(const Levels& levels, const weft_coll_call& call);

}  // namespace weft::hierarchy
