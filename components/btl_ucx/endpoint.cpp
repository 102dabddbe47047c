// How an endpoint opens, fails and ends. The core knows whether a peer was free to go.
#include "endpoint.hpp"

#include <weft/services/transport.h>

#include <utility>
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

}  // namespace

void Endpoint::on_error(void* self, ucp_ep_h /*handle*/, ucs_status_t status) {
  static_cast<Endpoint*>(self)->note_failure(status);
}

void Endpoint::open(ucp_ep_h handle) {
  handle_ = handle;
  phase_ = Phase::open;
  over_tcp_ = transport->settings().only_tcp || sends_by_tcp(handle_);
  tuning_ = &transport->tuning(over_tcp_);
}

void Endpoint::dial() {
  if (ucp_ep_h handle = link_.advance()) {
    open(handle);
    const std::vector<std::byte> greeting = link_.greeting();
    send(hello, {}, Payload{greeting.data(), greeting.size()});
    hello_is_queued_ = queued_bytes_ != 0;
  } else if (link_.is_searching()) {
    // Only a path by TCP takes time to find, and the core asks for the sizes at once.
    tuning_ = &transport->tuning(true);
    transport->watch(*this);
  }
}

void Endpoint::hear_hello(weft_run greeting) {
  Link::check_recipient(greeting);
  if (phase_ == Phase::unopened) {
    if (ucp_ep_h handle = link_.answer(greeting)) {
      open(handle);
    }
  }
}

weft_status Endpoint::connect(weft_peer* peer, weft_run address) {
  if (phase_ == Phase::unopened) {
    require_descriptors(peer);
    link_.begin(address);
    dial();
    if (link_.leads_nowhere()) {
      fail(WEFT_DECLINED, "{}", link_.describe_failure(UCS_ERR_UNREACHABLE, false));
    }
  }
  peer_ = peer;
  connect_is_pending_ = is_connecting();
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

void Endpoint::abandon() {
  note_failure(UCS_ERR_CANCELED);
  connect_is_pending_ = false;
  close();
}

void Endpoint::judge_failure() {
  weft_peer* const peer = host->peers->find(name_);
  const std::string reason = link_.describe_failure(failure_, !connect_is_pending_);
  // A peer that was never reached has not parted from us, though nothing has passed between us.
  if (std::exchange(connect_is_pending_, false) || host->transport->peer_left(peer) == 0) {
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
  if (phase_ <= Phase::open) {
    link_.end();
  }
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
  if (link_.is_searching() && failure_ == UCS_OK) {
    dial();
    if (link_.leads_nowhere()) {
      note_failure(UCS_ERR_UNREACHABLE);
    }
  }
  if (failure_ != UCS_OK) {
    if (phase_ <= Phase::open) {
      judge_failure();
    }
    close();
  }
  if (!own_queue_.empty()) {
    push_own_queue();
  }
  if (connect_is_pending_ && !is_connecting()) {
    connect_is_pending_ = false;
    host->transport->connected(this);
    transport->tend_soon(*this);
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
