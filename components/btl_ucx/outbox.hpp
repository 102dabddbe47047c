// Messages on their way into UCX, and copies of those that it cannot send yet.
#pragma once

#include <memory>
#include <vector>
#include <weft/copy.hpp>

#include "setup/library.hpp"
#include "wire.hpp"

namespace weft::ucx {

class Endpoint;

/// What a message carries: bytes that lie in memory, or else those that a packer writes.
struct Payload {
  const void* bytes = nullptr;
  std::size_t size = 0;
  weft_packer* packer = nullptr;

  void copy(std::size_t offset, weft_run room) const {
    if (packer != nullptr) {
      packer->pack(packer, offset, room);
    } else {
      copy_bytes(room.base, static_cast<const std::byte*>(bytes) + offset, room.size);
    }
  }
};

struct Parcel {
  WireHeader header;
  Endpoint* endpoint;
  /// Lies in `room`, or else is the caller's and lasts only for the call.
  Payload payload;
  std::size_t capacity;
  std::unique_ptr<std::byte[]> room;

  /// Makes the parcel independent of the caller.
  void keep_payload() {
    if (payload.bytes != room.get()) {
      payload.copy(0, {room.get(), payload.size});
      payload = {room.get(), payload.size};
    }
  }
};

class Outbox {
 public:
  /// UCX must be loaded.
  Outbox();
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox();

  /// A parcel whose payload is `size` bytes of its room. The last one recycled comes first, being
  /// in the cache.
  std::unique_ptr<Parcel> take(std::size_t size);
  void recycle(std::unique_ptr<Parcel> parcel);

  /// A datatype whose buffer is a Parcel. UCX has the payload copied from wherever it lies by then
  /// straight into a buffer of its own, and reports it sent as soon as it has.
  ucp_datatype_t packed_parcel() const { return packed_parcel_; }

 private:
  static constexpr std::size_t most_spares = 16;
  static constexpr std::size_t most_spare_bytes = std::size_t{2} << 20;

  std::vector<std::unique_ptr<Parcel>> spares_;
  std::size_t spare_bytes_ = 0;
  ucp_datatype_t packed_parcel_ = 0;
};

}  // namespace weft::ucx
