// Sending frames: at once from the caller's memory where UCX can, and otherwise from a parcel.
#include <weft/services/transport.h>

#include <cstring>
#include <weft/plugin.hpp>

#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

/// What a parcel counts for in an endpoint's queue, so that empty ones are limited too.
std::size_t weight(const Parcel& parcel) {
  return parcel.size + 512;
}

}  // namespace

WireHeader Endpoint::next_header(std::uint32_t kind, weft_frame_header frame) {
  return {frame, transport->self(), next_to_send_++, kind};
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, const void* payload,
                    std::size_t size) {
  if (phase_ == Phase::open && queued_bytes_ == 0) [[likely]] {
    static constexpr ucp_request_param_t now_or_never{
        .op_attr_mask = std::uint32_t{UCP_OP_ATTR_FIELD_FLAGS} | UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL,
        .flags = UCP_AM_SEND_FLAG_EAGER};
    const WireHeader header = next_header(kind, frame);
    if (ucp.am_send_nbx(handle_, message_id, &header, sizeof header, payload, size,
                        &now_or_never) == nullptr) {
      return;
    }
    take_back_header();
  }
  std::unique_ptr<Parcel> parcel = transport->outbox().take(size);
  if (size > 0) {
    std::memcpy(parcel->payload.get(), payload, size);
  }
  send(kind, frame, std::move(parcel));
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel) {
  if (phase_ == Phase::open) {
    parcel->header = next_header(kind, frame);
    parcel->endpoint = this;
    ucp_request_param_t eager = calling_back(on_sent, parcel.get());
    eager.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    eager.flags = UCP_AM_SEND_FLAG_EAGER;
    void* const request =
        ucp.am_send_nbx(handle_, message_id, &parcel->header, sizeof parcel->header,
                        parcel->payload.get(), parcel->size, &eager);
    if (UCS_PTR_IS_PTR(request)) {
      // Only our progress empties UCX's queue.
      if (queued_bytes_ == 0) {
        host->transport->hold_endpoint(this);
      }
      queued_bytes_ += weight(*parcel.release());
      return;
    }
    if (UCS_PTR_IS_ERR(request)) {
      note_failure(UCS_PTR_STATUS(request));
    }
  } else if (kind < hello) {
    fail(WEFT_ERR_PROC_ABORTED, "cannot send to {}: it has finalized and ended",
         host->peers->describe(peer_));
  }
  transport->outbox().recycle(std::move(parcel));
}

void Endpoint::on_sent(void* request, ucs_status_t status, void* sent) {
  std::unique_ptr<Parcel> parcel(static_cast<Parcel*>(sent));
  Endpoint& endpoint = *parcel->endpoint;
  endpoint.queued_bytes_ -= weight(*parcel);
  if (status != UCS_OK) {
    endpoint.note_failure(status);
  }
  if (parcel->header.kind == hello) {
    endpoint.hello_is_queued_ = false;
    transport->tend_soon(endpoint);
  }
  if (endpoint.queued_bytes_ == 0) {
    host->transport->release_endpoint(&endpoint);
  }
  transport->outbox().recycle(std::move(parcel));
  ucp.request_free(request);
}

}  // namespace weft::ucx
