// Reusing parcels, and showing them to UCX.
#include "outbox.hpp"

#include <algorithm>
#include <bit>

namespace weft::ucx {
namespace {

const Payload& payload_of(void* parcel) {
  return static_cast<const Parcel*>(parcel)->payload;
}

constexpr ucp_generic_dt_ops_t parcel_packing{
    .start_pack = [](void* /*context*/, const void* parcel,
                     std::size_t /*count*/) { return const_cast<void*>(parcel); },
    .packed_size = [](void* parcel) { return payload_of(parcel).size; },
    .pack =
        [](void* parcel, std::size_t offset, void* room, std::size_t most) {
          const std::size_t size = std::min(most, payload_of(parcel).size - offset);
          payload_of(parcel).copy(offset, {room, size});
          return size;
        },
    .finish = [](void* /*parcel*/) {}};

}  // namespace

Outbox::Outbox() {
  spares_.reserve(most_spares);
  require(ucp.dt_create_generic(&parcel_packing, nullptr, &packed_parcel_), "make a datatype");
}

Outbox::~Outbox() {
  ucp.dt_destroy(packed_parcel_);
}

std::unique_ptr<Parcel> Outbox::take(std::size_t size) {
  std::unique_ptr<Parcel> parcel;
  if (spares_.empty()) {
    parcel = std::make_unique<Parcel>();
  } else {
    parcel = std::move(spares_.back());
    spares_.pop_back();
    spare_bytes_ -= parcel->capacity;
  }
  if (parcel->capacity < size || !parcel->room) {
    parcel->room = std::make_unique_for_overwrite<std::byte[]>(std::bit_ceil(size));
    parcel->capacity = std::bit_ceil(size);
  }
  parcel->payload = {parcel->room.get(), size};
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
