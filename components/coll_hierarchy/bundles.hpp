// The collectives whose short blocks cross the network in one bundle for each node.
#pragma once

#include "levels.hpp"

namespace weft::hierarchy {

/// Each declines long blocks, for which the copies would cost more than the messages that they
/// save.
weft_status gather(const Levels& levels, const weft_coll_call& call);
weft_status scatter(const Levels& levels, const weft_coll_call& call);
weft_status allgather(const Levels& levels, const weft_coll_call& call);
weft_status alltoall(const Levels& levels, const weft_coll_call& call);

}  // namespace weft::hierarchy
