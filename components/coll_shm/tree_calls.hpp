// The blocking calls of a lane that has a tree. They throw if the ranks' calls do not match.
#pragma once

#include "lane.hpp"

namespace weft::shm {

[[gnu::noinline]] void meet_by_tree(Lane& lane, Signature signature);

/// Whether a reduce or allreduce of `size` bytes takes the tree.
bool reduces_by_tree(const Lane& lane, Count size);
[[gnu::noinline]] void reduce_by_tree(Lane& lane, const weft_coll_call& call);

/// The same for an allgather with `size` bytes from each rank.
bool gathers_by_tree(const Lane& lane, Count size);
[[gnu::noinline]] void allgather_by_tree(Lane& lane, const weft_coll_call& call);

}  // namespace weft::shm
