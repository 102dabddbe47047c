// Sending without UCX's queue, for old versions of it in a job that outlives deaths.
//
// Before 1.14, UCX aborts a process whose peer dies while the reply to its wireup request waits for
// the socket. It makes such a request for the first message that it cannot send at once, and for no
// other. So here every message goes at once or not at all, and waits in the endpoint until it can.
#include <utility>

#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {

bool Endpoint::try_to_send(const Parcel& parcel) {
  if (phase_ != Phase::open) {
    return true;
  }
  void* const result = ucp.am_send_nbx(handle_, message_id, &parcel.header, header_size_,
                                       parcel.payload.bytes, parcel.payload.size, &now_or_never);
  const ucs_status_t status = UCS_PTR_STATUS(result);
  if (status != UCS_OK && status != UCS_ERR_NO_RESOURCE) {
    note_failure(status);
  }
  return status != UCS_ERR_NO_RESOURCE;
}

void Endpoint::send_or_queue(std::unique_ptr<Parcel> parcel) {
  if (parcel->payload.packer != nullptr) {
    parcel->keep_payload();
  }
  if (own_queue_.empty() && try_to_send(*parcel)) {
    transport->outbox().recycle(std::move(parcel));
    return;
  }
  note_queued(*own_queue_.emplace_back(std::move(parcel)));
  transport->watch(*this);
}

void Endpoint::push_own_queue() {
  while (!own_queue_.empty() && try_to_send(*own_queue_.front())) {
    std::unique_ptr<Parcel> sent = std::move(own_queue_.front());
    own_queue_.pop_front();
    note_sent(std::move(sent));
    transport->tend_soon(*this);
  }
  if (!own_queue_.empty()) {
    transport->watch(*this);
  }
}

}  // namespace weft::ucx
