// Receiving: putting a peer's messages back in order, and acting on each.
#include <weft/services/transport.h>

#include <weft/plugin.hpp>

#include "bundle.hpp"
#include "endpoint.hpp"
#include "transport.hpp"

namespace weft::ucx {
namespace {

/// Tells the sender that an offer's data will not be read.
void refuse_offer(void* descriptor) {
  ucp.am_data_release(transport->worker().handle(), descriptor);
}

}  // namespace

void Endpoint::arrive(const WireHeader& header, void* data, std::size_t size) {
  if (header.sequence == next_to_accept_ && phase_ != Phase::unopened) [[likely]] {
    accept(header, {data, size});
    if (early_.empty()) [[likely]] {
      return;
    }
  } else {
    Early& early = early_[header.sequence] = {header, {data, size}};
    if (header.kind != offered) {
      early.copy.assign(static_cast<std::byte*>(data), static_cast<std::byte*>(data) + size);
      early.data.base = early.copy.data();
    }
  }
  transport->tend_soon(*this);
}

void Endpoint::accept_early() {
  while (const auto next = early_.extract(next_to_accept_)) {
    accept(next.mapped().header, next.mapped().data);
  }
}

void Endpoint::accept(const WireHeader& header, weft_run data) {
  ++next_to_accept_;
  switch (header.kind) {
    case hello:
      if (phase_ == Phase::unopened) {
        if (const ucs_status_t status = open(data.base); status != UCS_OK) {
          note_failure(status);
        }
      }
      break;
    case offered:
      offers_.emplace(header.sequence, data);
      break;
    case withdrawn:
      if (void* const held = take_offer(header.frame.words[0]).base) {
        refuse_offer(held);
      }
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

weft_run Endpoint::take_offer(std::uint32_t sequence) {
  const auto offer = offers_.extract(sequence);
  return offer ? offer.mapped() : weft_run{};
}

void Endpoint::drop_offers() {
  for (const auto& [sequence, offer] : offers_) {
    refuse_offer(offer.base);
  }
  for (const auto& [sequence, early] : early_) {
    if (early.header.kind == offered) {
      refuse_offer(early.data.base);
    }
  }
  offers_.clear();
  early_.clear();
}

}  // namespace weft::ucx
