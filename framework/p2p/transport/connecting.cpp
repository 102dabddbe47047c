// Which channel awaits each pending endpoint.
#include "p2p/transport/connecting.hpp"

#include <unordered_map>

#include "mca/report.hpp"
#include "observe/pending_connections.hpp"
#include "p2p/transport/channel.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct Attempt {
  Connecting* waiter;
  ConnectionRecord record;
};

Immortal<std::unordered_map<const weft_endpoint*, Attempt>> pending_endpoints;

[[noreturn]] void fail_not_pending(const weft_endpoint* endpoint) {
  if (const Transport* caller = connecting_transport()) {
    fail(WEFT_ERR_INTERN,
         "btl {} called 'connected' from 'connect'; it must answer WEFT_OK if the connection is "
         "ready, or call 'connected' from 'progress'",
         caller->name);
  }
  const Transport* owner = channels->transport_of(endpoint);
  const Transport* caller = owner != nullptr ? owner : polled_transport;
  fail(WEFT_ERR_INTERN, "{} called 'connected' for an endpoint that is not pending",
       caller != nullptr ? "btl " + caller->name : "a btl");
}

}  // namespace

Connecting::~Connecting() {
  if (under_way()) {
    Connecting::dropped();
    std::erase_if(*pending_endpoints,
                  [this](const auto& each) { return each.second.waiter == this; });
  }
}

/// The endpoints stay known, since a btl may yet connect one after the channel has failed.
Request* Connecting::dropped() {
  queued_ = false;
  for (const auto& [endpoint, attempt] : *pending_endpoints) {
    if (attempt.waiter == this) {
      pending_connections->remove(attempt.record);
    }
  }
  return nullptr;
}

void Connecting::await(const Route& route) {
  // The btl has begun, and would report on an endpoint that nobody knows.
  or_fatal([&] {
    const ConnectionRecord record{channel_.peer().as_record(),
                                  std::string_view(route.transport->name)};
    if (route.endpoint == nullptr ||
        !pending_endpoints->try_emplace(route.endpoint, Attempt{this, record}).second) {
      fail_result(address_of(route.transport->btl.connect),
                  "no endpoint of its own for a pending connection");
    }
    pending_connections->add(record);
  });
  ++awaited_;
  if (!std::exchange(queued_, true)) {
    stored_ = 0;
    channel_.submit(*this);
  }
}

void Connecting::conclude(const weft_endpoint* endpoint) {
  const auto found = pending_endpoints->extract(endpoint);
  if (!found) {
    fail_not_pending(endpoint);
  }
  const auto& [waiter, record] = found.mapped();
  --waiter->awaited_;
  pending_connections->remove(record);
  trace("btl", 2,
        fmt::format("btl {} has connected {}", record.btl.view(),
                    waiter->channel_.peer().describe()));
}

}  // namespace weft
