// A ticket is the buffer's address and its key. So the core's announcement and its answer are the
// only messages, where UCX's own rendezvous would add two. Only single runs are served: each run
// would need a registration, and the core's frames are packed straight into UCX's buffers.
#include "rendezvous.hpp"

#include <cstring>
#include <weft/plugin.hpp>

#include "registration.hpp"
#include "remote_access.hpp"
#include "transport.hpp"

/// Has one of the two.
struct weft_offer {
  weft::ucx::Loan loan;
  weft::ucx::Mapping mapping;
};

namespace weft::ucx {
namespace {

using Address = std::uint64_t;

/// A get may fail for want of registered memory, which frames do not need. If it has failed with
/// the connection, the core hears of that anyway.
weft_status or_declined(weft_status status) {
  return status == WEFT_OK || status == WEFT_PENDING ? status : WEFT_DECLINED;
}

/// A get that is under way. It owns the unpacked key.
struct Fetch : weft_completion {
  Fetch(ucp_rkey_h unpacked, weft_completion* callers)
      : weft_completion{[](weft_completion* self, weft_status status) {
          weft_completion* const next = static_cast<Fetch*>(self)->caller;
          delete static_cast<Fetch*>(self);
          next->done(next, or_declined(status));
        }},
        key(unpacked),
        caller(callers) {}
  Fetch(const Fetch&) = delete;
  Fetch& operator=(const Fetch&) = delete;
  ~Fetch() { ucp.rkey_destroy(key); }

  ucp_rkey_h key;
  weft_completion* caller;
};

}  // namespace

weft_status offer(weft_endpoint* opaque, const weft_run* runs, size_t run_count,
                  weft_ticket* ticket, weft_offer** made) {
  const Endpoint& endpoint = Endpoint::from(opaque);
  if (endpoint.handle() == nullptr || !endpoint.tuning().rendezvous || run_count != 1 ||
      runs[0].size == 0) {
    return WEFT_DECLINED;
  }
  return guarded([&] {
    auto fresh = std::make_unique<weft_offer>(weft_offer{borrow_registration(runs[0], Use::read)});
    if (!fresh->loan) {
      fresh->mapping = map_memory(runs[0], Use::read);
    }
    auto* const memory = fresh->loan ? handle_of(fresh->loan) : fresh->mapping.get();
    const auto address = reinterpret_cast<Address>(runs[0].base);
    std::memcpy(ticket->bytes, &address, sizeof address);
    ticket->size = sizeof address;
    if (memory == nullptr || !append_key(memory, *ticket)) {
      return WEFT_DECLINED;
    }
    *made = fresh.release();
    return WEFT_OK;
  });
}

weft_status fetch(weft_endpoint* opaque, weft_run ticket, const weft_run* runs, size_t run_count,
                  weft_completion* completion) {
  ucp_ep_h live = Endpoint::from(opaque).handle();
  Address address = 0;
  ucp_rkey_h key = nullptr;
  if (run_count != 1 || live == nullptr ||
      ucp.ep_rkey_unpack(live, static_cast<std::byte*>(ticket.base) + sizeof address, &key) !=
          UCS_OK) {
    return WEFT_DECLINED;
  }
  std::memcpy(&address, ticket.base, sizeof address);
  return guarded([&] {
    auto flight = std::make_unique<Fetch>(key, completion);
    const weft_status status =
        get(opaque, reinterpret_cast<weft_remote_region*>(key), address, runs[0], flight.get());
    if (status == WEFT_PENDING) {
      std::ignore = flight.release();
    }
    return or_declined(status);
  });
}

void withdraw(weft_endpoint* /*opaque*/, weft_offer* made) {
  delete made;
}

}  // namespace weft::ucx
