// Which channel awaits each pending endpoint.
#include "p2p/transport/connecting.hpp"

#include <unordered_map>

#include "mca/report.hpp"
#include "p2p/transport/channel.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

Immortal<std::unordered_map<const weft_endpoint*, Connecting*>> pending_endpoints;

}  // namespace

Connecting::~Connecting() {
  if (under_way()) {
    std::erase_if(*pending_endpoints, [this](const auto& each) { return each.second == this; });
  }
}

void Connecting::await(const weft_endpoint* endpoint) {
  // The btl has begun, and would report on an endpoint that nobody knows.
  or_fatal([&] { (*pending_endpoints)[endpoint] = this; });
  ++awaited_;
  if (!std::exchange(queued_, true)) {
    stored_ = 0;
    channel_.submit(*this);
  }
}

void Connecting::conclude(const weft_endpoint* endpoint) {
  const auto pending = pending_endpoints->extract(endpoint);
  if (!pending) {
    fail(WEFT_ERR_INTERN, "btl {} called 'connected' for an endpoint that is not pending",
         polled_transport->name);
  }
  Connecting& connecting = *pending.mapped();
  --connecting.awaited_;
  trace("btl", 2,
        fmt::format("btl {} has connected {}", polled_transport->name,
                    connecting.channel_.peer().describe()));
}

}  // namespace weft
