// Long broadcasts and reductions, in segments.
#pragma once

#include "levels.hpp"

namespace weft::hierarchy {

/// How many segments this process has passed through a pipeline.
inline constinit std::uint64_t segments_run = 0;

/// Whether that many bytes make two segments.
bool is_long(const Levels& levels, Count bytes);

/// These take data of any length.
weft_status broadcast(const Levels& levels, const weft_coll_call& call);
weft_status reduce(const Levels& levels, const weft_coll_call& call);
weft_status allreduce(const Levels& levels, const weft_coll_call& call);
weft_status reduce_scatter(const Levels& levels, const weft_coll_call& call);

}  // namespace weft::hierarchy
