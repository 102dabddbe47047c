// Starting and stopping the message layer, and the services that it gives to btls.
#include "p2p/lifecycle.hpp"

#include <algorithm>
#include <weft/coll/binomial_tree.hpp>

#include "mca/report.hpp"
#include "mca/settings.hpp"
#include "p2p/matching/matching.hpp"
#include "p2p/protocol/active_messages.hpp"
#include "p2p/protocol/arrival.hpp"
#include "p2p/protocol/messages.hpp"
#include "p2p/transport/channel.hpp"
#include "p2p/transport/output.hpp"
#include "p2p/transport/remote_access.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/memory/shared_memory.hpp"

namespace weft {
namespace {

bool (*is_connected_process)(weft_process_name) = nullptr;

bool excuse(Peer& peer) {
  if (!peer.connection) {
    return true;
  }
  return in_own_job(peer.name()) ? Channel::of(peer).parting.excuse_peer()
                                 : !is_connected_process(peer.name());
}

/// Programs that send much before they receive are unsafe, but common. So by default the ranks of a
/// machine may each fall behind one sender until an eighth of its memory is taken.
Count eager_credit() {
  constexpr std::uint64_t least = 4 * largest_credit_return;
  constexpr std::uint64_t most = std::uint64_t{1} << 40;
  const Count wanted = integer_setting("p2p_eager_credit");
  const std::uint64_t share = memory_capacity() / 8 / job().ranks_on_machine;
  return wanted >= 0 ? wanted : static_cast<Count>(std::clamp(share, least, most));
}

/// A barrier up and down a binomial tree, in which a rank meets two others on average.
void meet_job(Context context, const Layout& byte) {
  const int rank = job().rank();
  const Buffer nothing(nullptr, 0, byte);
  const auto tell = [&](int other) {
    const Ref<Peer> peer = Peer::find({job().self.job, static_cast<std::uint64_t>(other)});
    send_blocking(*peer, {context, rank, 0}, nothing);
  };
  const auto hear = [&](int other) { receive_blocking({context, other, 0}, nothing); };
  const BinomialTree tree(job().ranks, rank, 0);
  tree.for_children(hear);
  if (tree.has_parent()) {
    tell(tree.parent());
    hear(tree.parent());
  }
  tree.for_children(tell);
}

}  // namespace

const weft_transport_services transport_services{
    .size = sizeof(weft_transport_services),
    .deliver = deliver_frame,
    .hold_output = [] { or_fatal([] { hold_output(every_endpoint); }); },
    .release_output = [] { or_fatal([] { release_output(every_endpoint); }); },
    .peer_failed =
        [](weft_peer* peer, const char* reason) {
          fatal(WEFT_ERR_PROC_ABORTED, fmt::format("lost the connection to {}: {}",
                                                   static_cast<Peer*>(peer)->describe(), reason));
        },
    .hold_endpoint = [](weft_endpoint* endpoint) { or_fatal([&] { hold_output(endpoint); }); },
    .release_endpoint =
        [](weft_endpoint* endpoint) { or_fatal([&] { release_output(endpoint); }); },
    .peer_left = [](weft_peer* peer) { return excuse(*static_cast<Peer*>(peer)) ? 1 : 0; },
};

void start_messages(bool (*is_connected)(weft_process_name)) {
  is_connected_process = is_connected;
  message_settings = {.eager_credit = eager_credit(),
                      .single_copy_run = integer_setting("p2p_single_copy_run")};
  open_transports();
}

void part_from_job(Context context, const Layout& byte, void (*end_transfers)()) {
  message_phase = MessagePhase::finalizing;
  flush_channels();
  meet_job(context, byte);
  // Every message has now arrived, so what has not been matched never will be.
  end_transfers();
  flush_channels();
  message_phase = MessagePhase::running;
  meet_job(context, byte);
  flush_channels();
}

void stop_messages() {
  close_channels();
  retire_transports();
  message_phase = MessagePhase::stopped;
  unexpected_messages->clear();
  drop_active_messages();
}

}  // namespace weft
