// The progress engine behind C entries. They are this high up because a wait names a communicator.
#include "mpi/communicator/progress_services.hpp"

#include <weft/plugin.hpp>

#include "mpi/communicator/communicator.hpp"
#include "p2p/waiting/wait.hpp"
#include "runtime/peers/peer.hpp"
#include "runtime/progress/background.hpp"
#include "runtime/progress/doorbell.hpp"
#include "runtime/progress/errands.hpp"
#include "runtime/progress/sleep.hpp"

namespace weft {
namespace {

static_assert(WEFT_NO_TAG == EnvelopeRecord::no_tag);

weft_status wait_for_component(const weft_wait* condition, const weft_communicator* communicator,
                               weft_peer* peer, int tag) {
  Awaited awaited{.peer = static_cast<Peer*>(peer), .tag = tag};
  if (communicator != nullptr) {
    awaited.object = &Communicator::of(communicator);
  }
  return guarded([&] { wait(*condition, awaited); });
}

}  // namespace

const weft_progress_services progress_services{
    .size = sizeof(weft_progress_services),
    .add_hook = [](weft_progress_hook* hook) { add_hook(*hook); },
    .remove_hook = [](weft_progress_hook* hook) { remove_hook(*hook); },
    .poll = poll,
    .wait =
        [](const weft_wait* condition) {
          or_fatal([&] { wait(*condition, Awaited{.enders = Enders::any_thread}); });
        },
    .ring = ring_doorbell,
    .crowded = []() -> int { return crowded() ? 1 : 0; },
    .hold_background = [] { return guarded(hold_background); },
    .release_background = release_background,
    .run_blocking =
        [](void (*work)(void*), void* context) {
          const Outside outside;
          work(context);
        },
    .add_errand = [](weft_errand* errand) { errands.add(*errand); },
    .add_watch = [](weft_progress_hook* hook) { add_watch(*hook); },
    .wait_on = wait_for_component,
    .sleep_briefly = sleep_briefly,
};

}  // namespace weft
