// The doorbell: the word in shared memory by which a peer ends this process's sleep.
//
// A waker stores its news and then reads `attention`; a sleeper sets `attention` and then looks for
// news. One of them must see the other, which takes a fence on both sides. The sleeper's membarrier
// runs the waker's fence for it, so a message to a process that is awake costs one load.
#pragma once

#include <poll.h>
#include <weft/services/progress.h>

#include <vector>

#include "system/waiting.hpp"

namespace weft {

/// The room that a doorbell takes, and its alignment.
inline constexpr std::size_t doorbell_size = 128;

/// Registers with the kernel to be reached by sleepers' membarriers.
void prepare_doorbell();
/// `memory` is zeroed, and peers can map it. With `wakers_fence`, wakers run their own fence:
/// cheaper where sleeps are frequent.
void open_doorbell(void* memory, bool wakers_fence);
void close_doorbell();

weft_doorbell& own_doorbell();

/// Comes before this process first rings a peer's doorbell.
void greet_doorbell(weft_doorbell& doorbell);
/// The slow half of `weft_ring`.
void ring_doorbell(weft_doorbell* doorbell);

/// One thread at a time arms the doorbell, looks for news once more, blocks, and disarms it.
void arm_doorbell(bool with_descriptors);
/// Returns at a ring, when one of `descriptors` is readable, after `limit`, or for no reason.
void block_on_doorbell(std::vector<pollfd>& descriptors, Nanoseconds limit);
void disarm_doorbell();

}  // namespace weft
