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
  const weft_process_name self = transport->self();
  transport->note_send();
  return {frame, next_to_send_++, kind, static_cast<std::uint32_t>(self.rank), self};
}

bool Endpoint::make_room(std::size_t size) {
  if (bundle_ && !joins_bundle(size)) {
    send_bundle();
  }
  return queued_bytes_ == 0 || queued_bytes_ + size <= queue_limit;
}

void Endpoint::send_frame(std::uint32_t kind, weft_frame_header frame, const void* payload,
                          std::size_t size) {
  if (joins_bundle(size)) {
    add_to_bundle(kind, frame, payload, size);
  } else {
    send(kind, frame, payload, size);
    expect_more_answers();
  }
}

void Endpoint::send_frame(std::uint32_t kind, weft_frame_header frame,
                          std::unique_ptr<Parcel> parcel) {
  if (joins_bundle(parcel->size)) {
    add_to_bundle(kind, frame, parcel->payload.get(), parcel->size);
    transport->outbox().recycle(std::move(parcel));
  } else {
    send(kind, frame, std::move(parcel));
    expect_more_answers();
  }
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, const void* payload,
                    std::size_t size) {
  const bool better_packed = transport->sockets() != nullptr && size <= Sockets::longest_packed;
  if (!better_packed && send_in_place(kind, frame, payload, size)) {
    return;
  }
  std::unique_ptr<Parcel> parcel = transport->outbox().take(size);
  if (size > 0) {
    std::memcpy(parcel->payload.get(), payload, size);
  }
  send(kind, frame, std::move(parcel));
}

bool Endpoint::send_in_place(std::uint32_t kind, weft_frame_header frame, const void* payload,
                             std::size_t size) {
  static constexpr ucp_request_param_t now_or_never{
      .op_attr_mask = std::uint32_t{UCP_OP_ATTR_FIELD_FLAGS} | UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL,
      .flags = UCP_AM_SEND_FLAG_EAGER};
  if (phase_ != Phase::open || queued_bytes_ != 0) {
    return false;
  }
  const WireHeader header = next_header(kind, frame);
  if (ucp.am_send_nbx(handle_, message_id, &header, header_size_, payload, size, &now_or_never) !=
      nullptr) {
    take_back_header();
    return false;
  }
  hold_until_written();
  return true;
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel) {
  if (phase_ != Phase::open) {
    if (kind < hello) {
      fail(WEFT_ERR_PROC_ABORTED, "cannot send to {}: it has finalized and ended",
           host->peers->describe(peer_));
    }
    transport->outbox().recycle(std::move(parcel));
    return;
  }
  parcel->header = next_header(kind, frame);
  Sockets* const sockets = transport->sockets();
  if (sockets != nullptr && parcel->size <= Sockets::longest_packed && !sockets->stays_full()) {
    post(std::move(parcel), Form::packed);
    hold_until_written();
  } else {
    post(std::move(parcel), sockets != nullptr ? Form::listed : Form::plain);
  }
}

void Endpoint::hold_until_written() {
  Sockets* const sockets = transport->sockets();
  if (sockets != nullptr && (!sockets->drained() || queued_bytes_ != 0)) [[unlikely]] {
    // If the full socket is another peer's, this goes at once and holds nothing.
    std::unique_ptr<Parcel> parcel = transport->outbox().take(0);
    parcel->header = next_header(filler, {});
    post(std::move(parcel), Form::plain);
  }
}

void Endpoint::post(std::unique_ptr<Parcel> parcel, Form form) {
  parcel->endpoint = this;
  parcel->piece = {parcel->payload.get(), parcel->size};
  ucp_request_param_t eager = calling_back(on_sent, parcel.get());
  eager.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
  eager.flags = UCP_AM_SEND_FLAG_EAGER;
  const void* buffer = parcel->payload.get();
  std::size_t count = parcel->size;
  if (form != Form::plain) {
    const bool packed = form == Form::packed;
    eager.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    eager.datatype = packed ? transport->sockets()->packed_parcel() : ucp_dt_make_iov();
    buffer = packed ? static_cast<const void*>(parcel.get()) : &parcel->piece;
    count = 1;
  }
  void* const request =
      ucp.am_send_nbx(handle_, message_id, &parcel->header, header_size_, buffer, count, &eager);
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
  // The core may have a backlog for the room that this makes.
  endpoint.start_bundling();
  transport->outbox().recycle(std::move(parcel));
  ucp.request_free(request);
}

}  // namespace weft::ucx
