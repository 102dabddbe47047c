// Sending frames. UCX takes a payload from where it lies, and only one that has to wait in UCX's
// queue is copied into its parcel.
//
// When a socket is full, UCX keeps the rest of a message, reports it sent, and writes it only in a
// later progress. The program may never make that progress, so no send may complete meanwhile. UCX
// does queue whatever comes next, so in case of doubt a filler follows.
#include <weft/services/transport.h>

#include <utility>
#include <weft/plugin.hpp>

#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

/// Up to here, a copy and `send` cost less than the `sendmsg` that UCX uses for plain memory.
constexpr std::size_t longest_copied_for_tcp = 2048;

/// What a parcel counts for in an endpoint's queue, so that empty ones are limited too.
std::size_t weight(const Parcel& parcel) {
  return parcel.payload.size + 512;
}

}  // namespace

WireHeader Endpoint::next_header(std::uint32_t kind, weft_frame_header frame) {
  const weft_process_name self = transport->self();
  transport->note_send();
  return {frame, next_to_send_++, kind, static_cast<std::uint32_t>(self.rank), self};
}

bool Endpoint::make_room(std::size_t size) {
  const bool bundles = joins_bundle(size);
  if (bundle_ && !bundles) {
    send_bundle();
  }
  // An adapter's queue soon has room again, so a long frame waits in the core and is spared a copy.
  return queued_bytes_ == 0 || ((over_tcp_ || bundles) && queued_bytes_ + size <= queue_limit);
}

void Endpoint::send_frame(std::uint32_t kind, weft_frame_header frame, const Payload& payload) {
  if (joins_bundle(payload.size)) {
    add_to_bundle(kind, frame, payload);
  } else {
    send(kind, frame, payload);
    expect_more_frames();
  }
}

void Endpoint::send_frame(std::uint32_t kind, weft_frame_header frame,
                          std::unique_ptr<Parcel> parcel) {
  if (joins_bundle(parcel->payload.size)) {
    add_to_bundle(kind, frame, parcel->payload);
    transport->outbox().recycle(std::move(parcel));
  } else {
    send(kind, frame, std::move(parcel));
    expect_more_frames();
  }
}

bool Endpoint::is_better_packed(const Payload& payload) const {
  return !over_tcp_ || payload.size <= (payload.packer != nullptr ? tuning_->segment_size
                                                                  : longest_copied_for_tcp);
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, const Payload& payload) {
  if (!send_in_place(kind, frame, payload)) {
    std::unique_ptr<Parcel> parcel = transport->outbox().take(payload.size);
    parcel->payload = payload;
    send_parcel(kind, frame, std::move(parcel));
  }
}

void Endpoint::send(std::uint32_t kind, weft_frame_header frame, std::unique_ptr<Parcel> parcel) {
  if (!over_tcp_ && send_in_place(kind, frame, parcel->payload)) {
    transport->outbox().recycle(std::move(parcel));
  } else {
    send_parcel(kind, frame, std::move(parcel));
  }
}

bool Endpoint::send_in_place(std::uint32_t kind, weft_frame_header frame, const Payload& payload) {
  if ((over_tcp_ && is_better_packed(payload)) || payload.packer != nullptr ||
      phase_ != Phase::open || queued_bytes_ != 0) {
    return false;
  }
  const WireHeader header = next_header(kind, frame);
  if (ucp.am_send_nbx(handle_, message_id, &header, header_size_, payload.bytes, payload.size,
                      &now_or_never) != nullptr) {
    --next_to_send_;
    return false;
  }
  hold_until_written();
  return true;
}

void Endpoint::send_parcel(std::uint32_t kind, weft_frame_header frame,
                           std::unique_ptr<Parcel> parcel) {
  if (phase_ != Phase::open) {
    if (kind < hello) {
      fail(WEFT_ERR_PROC_ABORTED, "cannot send to {}: it has finalized and ended",
           host->peers->describe(peer_));
    }
    transport->outbox().recycle(std::move(parcel));
    return;
  }
  parcel->header = next_header(kind, frame);
  post(std::move(parcel));
  hold_until_written();
}

void Endpoint::hold_until_written() {
  if (!over_tcp_ || queued_bytes_ != 0) {
    return;
  }
  if (Sockets* const sockets = transport->sockets(); sockets == nullptr || !sockets->drained())
      [[unlikely]] {
    send_filler();
  }
}

/// Unless it is this peer's socket that is full, the filler goes at once and holds nothing.
[[gnu::noinline]] void Endpoint::send_filler() {
  if (phase_ == Phase::open) {
    std::unique_ptr<Parcel> parcel = transport->outbox().take(0);
    parcel->header = next_header(filler, {});
    post(std::move(parcel));
  }
}

void Endpoint::post(std::unique_ptr<Parcel> parcel) {
  if (transport->settings().keeps_own_queues) [[unlikely]] {
    return send_or_queue(std::move(parcel));
  }
  parcel->endpoint = this;
  ucp_request_param_t eager = calling_back(on_sent, parcel.get());
  eager.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  eager.flags = UCP_AM_SEND_FLAG_EAGER;
  eager.memory_type = UCS_MEMORY_TYPE_HOST;
  const void* buffer = parcel.get();
  std::size_t count = 1;
  if (is_better_packed(parcel->payload)) {
    eager.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    eager.datatype = transport->outbox().packed_parcel();
  } else {
    parcel->keep_payload();
    buffer = parcel->payload.bytes;
    count = parcel->payload.size;
  }
  void* const request =
      ucp.am_send_nbx(handle_, message_id, &parcel->header, header_size_, buffer, count, &eager);
  if (UCS_PTR_IS_PTR(request)) {
    return note_queued(*parcel.release());
  }
  if (UCS_PTR_IS_ERR(request)) {
    note_failure(UCS_PTR_STATUS(request));
  }
  transport->outbox().recycle(std::move(parcel));
}

/// Only our progress empties the queue.
void Endpoint::note_queued(Parcel& parcel) {
  if (queued_bytes_ == 0) {
    host->transport->hold_endpoint(this);
  }
  parcel.keep_payload();
  queued_bytes_ += weight(parcel);
}

void Endpoint::on_sent(void* request, ucs_status_t status, void* sent) {
  std::unique_ptr<Parcel> parcel(static_cast<Parcel*>(sent));
  Endpoint& endpoint = *parcel->endpoint;
  if (status != UCS_OK) {
    endpoint.note_failure(status);
  }
  endpoint.note_sent(std::move(parcel));
  ucp.request_free(request);
}

void Endpoint::note_sent(std::unique_ptr<Parcel> parcel) {
  queued_bytes_ -= weight(*parcel);
  if (parcel->header.kind == hello) {
    hello_is_queued_ = false;
    transport->tend_soon(*this);
  }
  if (queued_bytes_ == 0) {
    const bool keeps_hold =
        over_tcp_ && parcel->header.kind != filler && !std::exchange(may_be_unwritten_, true);
    if (!keeps_hold) {
      host->transport->release_endpoint(this);
    }
  }
  // The core may have a backlog for the room that this makes.
  start_bundling();
  transport->outbox().recycle(std::move(parcel));
}

void Endpoint::check_last_of_queue() {
  if (std::exchange(may_be_unwritten_, false)) {
    hold_until_written();
    host->transport->release_endpoint(this);
  }
}

}  // namespace weft::ucx
