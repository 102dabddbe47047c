// An offer is an active message that takes its turn among the frames, so it has always arrived by
// the time that the core's ticket does. The receiver holds UCX's descriptor until it fetches the
// data or the sender withdraws. Only single runs are served: UCX would copy scattered ones, which
// the core's frames do better.
#include "rendezvous.hpp"

#include <cstring>
#include <weft/plugin.hpp>

#include "registration.hpp"
#include "transport.hpp"

/// Deleted once both UCX and the core are done with it.
struct weft_offer {
  weft::ucx::WireHeader header;
  weft::ucx::Loan loan;
  bool sent = false;
  bool withdrawn = false;
};

namespace weft::ucx {
namespace {

void on_offer_ended(void* request, ucs_status_t /*status*/, void* argument) {
  auto* const made = static_cast<weft_offer*>(argument);
  made->sent = true;
  if (made->withdrawn) {
    delete made;
  }
  ucp.request_free(request);
}

void on_fetched(void* request, ucs_status_t status, std::size_t /*size*/, void* completion) {
  or_fatal([&] { transport->complete(static_cast<weft_completion*>(completion), status); });
  ucp.request_free(request);
}

}  // namespace

weft_status offer(weft_endpoint* opaque, const weft_run* runs, size_t run_count,
                  weft_ticket* ticket, weft_offer** made) {
  Endpoint& endpoint = Endpoint::from(opaque);
  if (!transport->settings().rendezvous || run_count != 1 || runs[0].size == 0 ||
      endpoint.handle() == nullptr) {
    return WEFT_DECLINED;
  }
  return guarded([&] {
    auto fresh = std::make_unique<weft_offer>();
    fresh->header = endpoint.next_header(offered, {});
    ucp_request_param_t rendezvous = calling_back(on_offer_ended, fresh.get());
    rendezvous.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    rendezvous.flags = UCP_AM_SEND_FLAG_RNDV;
    fresh->loan = borrow_registration(runs[0], Use::read, rendezvous);
    void* const request =
        ucp.am_send_nbx(endpoint.handle(), message_id, &fresh->header, endpoint.header_size(),
                        runs[0].base, runs[0].size, &rendezvous);
    if (UCS_PTR_IS_ERR(request)) {
      // The memory may be of a kind that cannot be registered. The peer expects this number.
      endpoint.take_back_header();
      return WEFT_DECLINED;
    }
    fresh->sent = request == nullptr;
    ticket->size = sizeof fresh->header.sequence;
    std::memcpy(ticket->bytes, &fresh->header.sequence, ticket->size);
    *made = fresh.release();
    return WEFT_OK;
  });
}

weft_status fetch(weft_endpoint* opaque, weft_run ticket, const weft_run* runs, size_t run_count,
                  weft_completion* completion) {
  std::uint32_t sequence = 0;
  if (run_count != 1 || ticket.size != sizeof sequence) {
    return WEFT_DECLINED;
  }
  std::memcpy(&sequence, ticket.base, sizeof sequence);
  const weft_run held = Endpoint::from(opaque).take_offer(sequence);
  if (held.base == nullptr) {
    return WEFT_DECLINED;
  }
  // UCX cannot fetch part of an offer.
  if (runs[0].size < held.size) {
    ucp.am_data_release(transport->worker().handle(), held.base);
    return WEFT_DECLINED;
  }
  const weft_run local{runs[0].base, held.size};
  const auto start = [&](ucp_request_param_t& parameters, weft_completion* fetched) {
    call_back(parameters, nullptr, fetched);
    parameters.cb.recv_am = on_fetched;
    return started(ucp.am_recv_data_nbx(transport->worker().handle(), held.base, local.base,
                                        local.size, &parameters),
                   "receive a long message");
  };
  return guarded([&] { return with_registration(local, Use::written, completion, start); });
}

void withdraw(weft_endpoint* opaque, weft_offer* made) {
  if (made->sent) {
    delete made;
    return;
  }
  const weft_frame_header which{{made->header.sequence, 0}};
  made->withdrawn = true;
  or_fatal([&] { Endpoint::from(opaque).send(withdrawn, which, nullptr, 0); });
}

}  // namespace weft::ucx
