// btl_ucx: frames, long messages and remote access over UCX, for InfiniBand, RoCE and TCP.
#include <algorithm>
#include <weft/plugin.hpp>

#include "registration.hpp"
#include "remote_access.hpp"
#include "rendezvous.hpp"
#include "setup/device_list.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

weft_status open_component(const weft_host* services) {
  return with_host(services, [] {
    transport = new Transport;
    const Settings& settings = transport->settings();
    std::string summary = fmt::format(
        "btl ucx: UCX {} in {}, transports '{}', devices '{}', eager limit {}, remote access {}",
        ucp.get_version_string(), settings.library_folder, settings.transports, settings.devices,
        transport->tuning(settings.only_tcp).eager_limit, settings.remote_access ? "on" : "off");
    if (const std::string& silent = transport->sleeping().silent_transport(); !silent.empty()) {
      summary += fmt::format("; sleeps are short, since UCX's {} may not end one", silent);
    }
    host->report->trace("btl", 1, summary.c_str());
    if (transport->self().rank == 0) {
      host->report->explain(summary.c_str());
    }
  });
}

weft_status connect_peer(weft_peer* peer, weft_run address, weft_connection* connection) {
  return guarded([&] {
    Endpoint& endpoint = transport->endpoint(host->peers->name(peer));
    const weft_status status = endpoint.connect(peer, address);
    const Tuning& tuning = endpoint.tuning();
    *connection = {.endpoint = &endpoint,
                   .max_payload = std::max(tuning.fragment_size, tuning.eager_limit),
                   .eager_limit = tuning.eager_limit,
                   .fragment_size = tuning.fragment_size};
    return status;
  });
}

void disconnect_peer(weft_endpoint* opaque) {
  or_fatal([&] { Endpoint::from(opaque).disconnect(); });
}

weft_status send_payload(weft_endpoint* opaque, uint32_t kind, weft_frame_header header,
                         const Payload& payload) {
  return guarded([&]() -> weft_status {
    Endpoint& endpoint = Endpoint::from(opaque);
    if (!endpoint.make_room(payload.size)) {
      return WEFT_RETRY;
    }
    endpoint.send_frame(kind, header, payload);
    return WEFT_OK;
  });
}

/// After a system call the processor mispredicts each return, so the calls in between are inlined.
[[gnu::flatten]] weft_status send_frame(weft_endpoint* opaque, uint32_t kind,
                                        weft_frame_header header, const void* payload,
                                        size_t size) {
  return send_payload(opaque, kind, header, {payload, size});
}

weft_status send_packed(weft_endpoint* opaque, uint32_t kind, weft_frame_header header,
                        weft_packer* packer, size_t size) {
  return send_payload(opaque, kind, header, {nullptr, size, packer});
}

void* reserve_frame(weft_endpoint* opaque, size_t size) {
  return or_fatal([&]() -> void* {
    if (!Endpoint::from(opaque).make_room(size)) {
      return nullptr;
    }
    transport->reserved = transport->outbox().take(size);
    return transport->reserved->room.get();
  });
}

weft_status commit_frame(weft_endpoint* opaque, uint32_t kind, weft_frame_header header,
                         size_t /*size*/) {
  return guarded(
      [&] { Endpoint::from(opaque).send_frame(kind, header, std::move(transport->reserved)); });
}

constinit weft_btl btl_table{
    .size = sizeof(weft_btl),
    .reach = WEFT_BTL_NETWORK,
    .address = [] { return transport->workers().address(); },
    .connect = connect_peer,
    .disconnect = disconnect_peer,
    .send = send_frame,
    .progress = [] { return or_fatal([] { return transport->progress() ? 1 : 0; }); },
    .arm = [] { return transport->arm() ? 1 : 0; },
    .descriptor = [] { return transport->workers().descriptor(); },
    .reserve = reserve_frame,
    .commit = commit_frame,
    .offer = offer,
    .fetch = fetch,
    .withdraw = withdraw,
    .expose = expose,
    .conceal = conceal,
    .attach = attach,
    .detach = detach,
    .put = put,
    .get = get,
    .atomic = atomic,
    .register_memory = register_memory,
    .deregister_memory = deregister_memory,
    .list_devices = list_devices,
    .send_packed = send_packed};

weft_status open_and_withdraw_entries(const weft_host* given) {
  const weft_status status = open_component(given);
  // The protocols of these versions have no atomics for an endpoint that reports its peer's death.
  if (status == WEFT_OK && library_minor_version() >= 16) {
    btl_table.atomic = nullptr;
  }
  return status;
}

}  // namespace

const weft_btl& own_table() {
  return btl_table;
}

}  // namespace weft::ucx

const weft_component* weft_describe_component() {
  using namespace weft::ucx;
  static const weft_component component{.size = sizeof(weft_component),
                                        .base_version = WEFT_BASE_VERSION,
                                        .framework_version = WEFT_BTL_VERSION,
                                        .version = {1, 0, 0},
                                        .framework = "btl",
                                        .name = "ucx",
                                        .summary = "InfiniBand, RoCE and TCP, through UCX",
                                        .priority = 30,
                                        .parameters = parameters().data(),
                                        .parameter_count = parameters().size(),
                                        .table = &btl_table,
                                        .open = open_and_withdraw_entries,
                                        .borrowed_aliases = "tcp",
                                        .borrowed_list = "pml=ob1",
                                        .variable_prefixes = "UCX_"};
  return &component;
}
