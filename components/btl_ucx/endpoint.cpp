// How an endpoint opens, fails and ends. The core knows whether a peer was free to go.
#include "endpoint.hpp"

#include <weft/services/transport.h>

#include <weft/descriptor.hpp>
#include <weft/plugin.hpp>

#include "remote_access.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

/// UCX aborts the process if it runs out of descriptors half way through making an endpoint.
void require_descriptors(const weft_peer* peer) {
  constexpr std::size_t needed = 3;
  if (!has_spare_descriptors<needed>()) {
    const std::string reason = system_reason();
    fail(WEFT_ERR_OTHER, "connecting to {} over UCX needs {} free descriptors: {}",
         host->peers->describe(peer), needed, reason);
  }
}

void on_endpoint_error(void* endpoint, ucp_ep_h /*handle*/, ucs_status_t status) {
  static_cast<Endpoint*>(endpoint)->note_failure(status);
}

}  // namespace

ucs_status_t Endpoint::open(const void* address) {
  const ucp_ep_params_t wanted{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                             UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                             UCP_EP_PARAM_FIELD_ERR_HANDLER,
                               .address = static_cast<const ucp_address_t*>(address),
                               .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                               .err_handler = {on_endpoint_error, this}};
  const ucs_status_t status = ucp.ep_create(transport->worker().handle(), &wanted, &handle_);
  if (status == UCS_OK) {
    phase_ = Phase::open;
    over_tcp_ = transport->settings().only_tcp || sends_by_tcp(handle_);
    tuning_ = &transport->tuning(over_tcp_);
  }
  return status;
}

weft_status Endpoint::connect(weft_peer* peer, weft_run address) {
  if (phase_ == Phase::unopened) {
    require_descriptors(peer);
    const ucs_status_t status = open(address.base);
    if (status != UCS_OK) {
      const Settings& settings = transport->settings();
      fail(status == UCS_ERR_UNREACHABLE ? WEFT_DECLINED : WEFT_ERR_OTHER,
           "UCX cannot connect to {} with transports '{}' and devices '{}': {}; unless it has "
           "died, set btl_ucx_devices to a network that both are on",
           host->peers->describe(peer), settings.transports, settings.devices,
           ucp.status_string(status));
    }
    const weft_run own = transport->worker().address();
    send(hello, {}, Payload{own.base, own.size});
    hello_is_queued_ = queued_bytes_ != 0;
  }
  peer_ = peer;
  connect_is_pending_ = hello_is_queued_;
  return connect_is_pending_ ? WEFT_PENDING : WEFT_OK;
}

void Endpoint::disconnect() {
  peer_ = nullptr;
  connect_is_pending_ = false;
  transport->tend_soon(*this);
}

void Endpoint::note_failure(ucs_status_t status) {
  if (failure_ == UCS_OK) {
    failure_ = status;
  }
  transport->tend_soon(*this);
}

void Endpoint::judge_failure() {
  weft_peer* const peer = host->peers->find(name_);
  if (host->transport->peer_left(peer) == 0) {
    const Settings& settings = transport->settings();
    const std::string reason =
        connect_is_pending_
            ? fmt::format(
                  "UCX could not make it with transports '{}' and devices '{}' ({}); unless the "
                  "process has died, set "
                  "btl_ucx_devices to a network that both are on",
                  settings.transports, settings.devices, ucp.status_string(failure_))
            : fmt::format(
                  "UCX lost its connection ({}): the process died, or the network between the two "
                  "failed",
                  ucp.status_string(failure_));
    connect_is_pending_ = false;
    host->transport->connection_failed(peer, reason.c_str());
  }
  host->peers->release(peer);
}

bool Endpoint::has_closed() {
  if (UCS_PTR_IS_PTR(closing_)) {
    if (ucp.request_check_status(closing_) == UCS_INPROGRESS) {
      return false;
    }
    ucp.request_free(closing_);
  }
  closing_ = nullptr;
  return true;
}

void Endpoint::close() {
  early_.clear();
  if (phase_ == Phase::unopened) {
    phase_ = Phase::closed;
  } else if (phase_ == Phase::open) {
    // Any gentler close leaves UCX's endpoint and its sockets in place until the worker ends.
    const ucp_request_param_t forced{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                     .flags = UCP_EP_CLOSE_FLAG_FORCE};
    phase_ = Phase::closing;
    closing_ = ucp.ep_close_nbx(handle_, &forced);
  }
}

bool Endpoint::tend() {
  accept_early();
  if (failure_ != UCS_OK) {
    if (phase_ <= Phase::open) {
      judge_failure();
    }
    close();
  }
  // If the peer has left and was free to go, a frame for it will fail by itself.
  if (connect_is_pending_ && (!hello_is_queued_ || failure_ != UCS_OK)) {
    connect_is_pending_ = false;
    host->transport->connected(this);
    start_bundling();
  }
  if (!unflushed_puts.empty()) {
    flush_puts(*this);
  }
  if (phase_ == Phase::closing && has_closed() && queued_bytes_ == 0 && !bundling_) {
    phase_ = Phase::closed;
  }
  if (phase_ == Phase::closing) {
    transport->watch(*this);
  }
  return phase_ == Phase::closed && peer_ == nullptr;
}

}  // namespace weft::ucx
