// Reusing parcels, and telling the core while any is unsent.
#include "outbox.hpp"

#include <weft/services/transport.h>

#include <bit>
#include <weft/plugin.hpp>

namespace weft::ucx {

std::unique_ptr<Parcel> Outbox::take(std::size_t size) {
  std::unique_ptr<Parcel> parcel;
  if (spares_.empty()) {
    parcel = std::make_unique<Parcel>();
  } else {
    parcel = std::move(spares_.back());
    spares_.pop_back();
  }
  if (parcel->capacity < size || !parcel->payload) {
    parcel->payload = std::make_unique_for_overwrite<std::byte[]>(std::bit_ceil(size));
    parcel->capacity = std::bit_ceil(size);
  }
  parcel->size = size;
  return parcel;
}

void Outbox::recycle(std::unique_ptr<Parcel> parcel) {
  if (spares_.size() < most_spares) {
    spares_.push_back(std::move(parcel));
  }
}

void Outbox::note_queued() {
  if (queued_++ == 0) {
    host->transport->hold_output();
  }
}

void Outbox::note_sent() {
  if (--queued_ == 0) {
    host->transport->release_output();
  }
}

}  // namespace weft::ucx
