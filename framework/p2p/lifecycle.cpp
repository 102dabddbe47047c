// Starting and stopping the message layer, and the services that it gives to btls.
#include "p2p/lifecycle.hpp"

#include <algorithm>

#include "mca/settings.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "p2p/protocol/arrival.hpp"
#include "p2p/transport/channel.hpp"
#include "p2p/transport/loopback.hpp"
#include "p2p/transport/registrations.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/memory/shared_memory.hpp"

namespace weft {
namespace {

/// Programs that send much before they receive are unsafe, but common. So by default the ranks of a
/// machine may each fall behind one sender until an eighth of its memory is taken.
Count eager_credit() {
  constexpr std::uint64_t least = 4 * largest_credit_return;
  constexpr std::uint64_t most = std::uint64_t{1} << 40;
  const Count wanted = integer_setting("p2p_eager_credit");
  const std::uint64_t share = memory_capacity() / 8 / job().ranks_on_machine;
  return wanted >= 0 ? wanted : static_cast<Count>(std::clamp(share, least, most));
}

}  // namespace

const weft_transport_services transport_services{
    .size = sizeof(weft_transport_services),
    .deliver = deliver_frame,
    .hold_output = [] { or_fatal([] { held_output->hold(every_endpoint); }); },
    .release_output = [] { or_fatal([] { held_output->release(every_endpoint); }); },
    .peer_failed =
        [](weft_peer* peer, const char* reason) {
          or_fatal([&] { note_failed_peer(*static_cast<Peer*>(peer), reason); });
        },
    .hold_endpoint =
        [](weft_endpoint* endpoint) { or_fatal([&] { held_output->hold(endpoint); }); },
    .release_endpoint =
        [](weft_endpoint* endpoint) { or_fatal([&] { held_output->release(endpoint); }); },
    .peer_left = [](weft_peer* peer) { return excuse_peer(*static_cast<Peer*>(peer)) ? 1 : 0; },
    .connection_failed =
        [](weft_peer* peer, const char* reason) {
          or_fatal([&] { note_failed_connection(*static_cast<Peer*>(peer), reason); });
        },
    .connected = [](weft_endpoint* endpoint) { or_fatal([&] { Connecting::conclude(endpoint); }); },
    .borrow_registration = borrow_registration,
    .return_registration = return_registration,
};

void start_messages(Ties ties) {
  start_losses(ties);
  message_settings = {.eager_credit = eager_credit(),
                      .single_copy_run = integer_setting("p2p_single_copy_run"),
                      .check = integer_setting("mpi_check") != 0};
  message_settings.watch = checking() || under_checker();
  if (under_checker()) {
    recycler.keep_nothing();
  }
  open_loopback(deliver_frame);
  open_transports();
}

void part_from_job(void (*meet_job)(), void (*end_transfers)(), void (*meet_job_again)()) {
  channels->phase = MessagePhase::finalizing;
  flush_channels();
  meet_job();
  // Every message has now arrived, so what has not been matched never will be.
  end_transfers();
  flush_channels();
  channels->phase = MessagePhase::running;
  meet_job_again();
  flush_channels();
}

void stop_messages() {
  channels->close_all();
  retire_transports();
  channels->phase = MessagePhase::stopped;
  unexpected_messages->clear();
  active_messages->clear();
}

}  // namespace weft
