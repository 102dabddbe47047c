// Reusing parcels.
#include "outbox.hpp"

#include <bit>

namespace weft::ucx {

std::unique_ptr<Parcel> Outbox::take(std::size_t size) {
  std::unique_ptr<Parcel> parcel;
  if (spares_.empty()) {
    parcel = std::make_unique<Parcel>();
  } else {
    parcel = std::move(spares_.back());
    spares_.pop_back();
    spare_bytes_ -= parcel->capacity;
  }
  if (parcel->capacity < size || !parcel->payload) {
    parcel->payload = std::make_unique_for_overwrite<std::byte[]>(std::bit_ceil(size));
    parcel->capacity = std::bit_ceil(size);
  }
  parcel->size = size;
  return parcel;
}

void Outbox::recycle(std::unique_ptr<Parcel> parcel) {
  if (spare_bytes_ + parcel->capacity > most_spare_bytes) {
    spares_.clear();
    spare_bytes_ = 0;
  }
  if (spares_.size() < most_spares) {
    spare_bytes_ += parcel->capacity;
    spares_.push_back(std::move(parcel));
  }
}

}  // namespace weft::ucx
