// The table of services that components are handed. Each group is the work of one folder.
#include <weft/host.h>

#include <weft/plugin.hpp>

#include "mca/settings.hpp"
#include "mpi/collective/communicator_services.hpp"
#include "mpi/communicator/message_services.hpp"
#include "mpi/communicator/progress_services.hpp"
#include "mpi/dynamic/component.hpp"
#include "mpi/file/components.hpp"
#include "mpi/info/hints.hpp"
#include "mpi/operation/data_services.hpp"
#include "p2p/lifecycle.hpp"
#include "p2p/transport/remote_access.hpp"
#include "runtime/launcher/fatal.hpp"
#include "runtime/peers/peer.hpp"
#include "runtime/peers/shared_mappings.hpp"

namespace weft {
namespace {

constexpr weft_host host_table{
    .size = sizeof(weft_host),
    .report = &report_services,
    .parameters = &parameter_services,
    .peers = &peer_services,
    .progress = &progress_services,
    .memory = &memory_services,
    .transport = &transport_services,
    .data = &data_services,
    .messages = &message_services,
    .remote = &remote_services,
    .communicators = &communicator_services,
    .dynamic = &dynamic_services,
    .hints = &hint_services,
    .files = &file_services,
};

/// The core uses `guarded` and `check` too, even before MPI starts.
[[gnu::constructor]] void point_to_host_table() {
  host = &host_table;
}

}  // namespace
}  // namespace weft
