// Starting and stopping the message layer, and the services that it gives to btls.
#include "p2p/lifecycle.hpp"

#include "mca/report.hpp"
#include "mca/services.hpp"
#include "mca/settings.hpp"
#include "p2p/active_messages.hpp"
#include "p2p/arrival.hpp"
#include "p2p/channel.hpp"
#include "p2p/matching.hpp"
#include "p2p/output.hpp"
#include "p2p/remote_access.hpp"
#include "runtime/job.hpp"

namespace weft {
namespace {

constexpr weft_transport_services transport_services = {
    .size = sizeof(weft_transport_services),
    .deliver = deliver_frame,
    .hold_output = [] { ++output_holds; },
    .release_output = [] { --output_holds; },
    .peer_failed =
        [](weft_peer* peer, const char* reason) {
          fatal(WEFT_ERR_PROC_ABORTED, fmt::format("lost the connection to {}: {}",
                                                   static_cast<Peer*>(peer)->describe(), reason));
        },
};

}  // namespace

void start_messages() {
  message_settings = {.eager_credit = integer_setting("p2p_eager_credit"),
                      .single_copy_run = integer_setting("p2p_single_copy_run")};
  host_services().transport = &transport_services;
  host_services().remote = &remote_services;
  open_transports();
  exchange_records(own_record().encode());
}

void stop_messages() {
  unexpected_messages->clear();
  drop_active_messages();
}

}  // namespace weft
