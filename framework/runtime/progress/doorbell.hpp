// The doorbell: the word in shared memory by which a peer ends this process's sleep.
//
// A waker stores its news and then reads `attention`; a sleeper sets `attention` and then looks for
// news. With a fence on both sides, one of them sees the other. But a waker that reads zero has run
// no fence, so that a message to a process that is awake costs one load. No wake-up is lost by it:
//
// 1. Before it sleeps, the owner becomes drowsy, which makes `attention` nonzero until a waker
//    clears it. A waker that sees this runs its fence, and ends or prevents the sleep.
// 2. So news without a ring was stored, in program order, before the owner became drowsy. It is on
//    its way out of the waker's processor, and arrives without the waker doing anything more.
// 3. The owner looks for news after it has been drowsy for far longer than stores take to arrive.
// 4. As no processor promises that time, a sleep lasts only a fixed multiple of the time that the
//    owner has been drowsy. However late a store is, another look follows it.
//
// A sleep of an hour thus has three interruptions, and disturbs no other CPU.
#pragma once

#include <poll.h>
#include <weft/services/progress.h>

#include <vector>

#include "system/waiting.hpp"

namespace weft {

/// The room that a doorbell takes, and its alignment.
inline constexpr std::size_t doorbell_size = 128;

/// `memory` is zeroed, and peers can map it. With `wakers_fence`, wakers always run their
/// fence, and the owner need not be drowsy first: cheaper where sleeps are frequent.
void open_doorbell(void* memory, bool wakers_fence);
void close_doorbell();

weft_doorbell& own_doorbell();

/// The slow half of `weft_ring`.
void ring_doorbell(weft_doorbell* doorbell);
/// Rings this process's, from any thread, after a peer's death. That peer may have been between
/// clearing `attention` and its system call, and no plain ring would then end the sleep.
void force_own_doorbell();

/// One thread at a time arms the doorbell, looks for news once more, blocks, and disarms it.
void arm_doorbell(bool with_descriptors);
/// Returns at a ring, when one of `descriptors` is readable, after `limit`, or for no reason.
void block_on_doorbell(std::vector<pollfd>& descriptors, Nanoseconds limit);
void disarm_doorbell();

}  // namespace weft
