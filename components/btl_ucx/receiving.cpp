// Receiving: putting a peer's messages back in order, and acting on each.
#include <weft/services/transport.h>

#include <weft/plugin.hpp>

#include "bundle.hpp"
#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {

void Endpoint::arrive(const WireHeader& header, void* data, std::size_t size) {
  if (header.sequence == next_to_accept_ && phase_ != Phase::unopened) [[likely]] {
    accept(header, {data, size});
    if (early_.empty()) [[likely]] {
      return;
    }
  } else {
    const auto* const bytes = static_cast<const std::byte*>(data);
    early_[header.sequence] = {header, {bytes, bytes + size}};
  }
  transport->tend_soon(*this);
}

void Endpoint::accept_early() {
  while (const auto next = early_.extract(next_to_accept_)) {
    Early& early = next.mapped();
    accept(early.header, {early.payload.data(), early.payload.size()});
  }
}

void Endpoint::accept(const WireHeader& header, weft_run data) {
  ++next_to_accept_;
  switch (header.kind) {
    case hello:
      hear_hello(data);
      break;
    case bundled:
      for_each_frame(data, [this](const BundledFrame& each, weft_run payload) {
        deliver(each.kind, each.frame, payload);
      });
      break;
    case filler:
      break;
    default:
      deliver(header.kind, header.frame, data);
  }
}

void Endpoint::deliver(std::uint32_t kind, weft_frame_header frame, weft_run payload) const {
  // A reference kept here would stop the core from ever letting go of the peer.
  weft_peer* const found = peer_ == nullptr ? host->peers->find(name_) : nullptr;
  host->transport->deliver(found != nullptr ? found : peer_, kind, frame, payload.base,
                           payload.size);
  if (found != nullptr) {
    host->peers->release(found);
  }
}

}  // namespace weft::ucx
