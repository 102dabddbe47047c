// Copies of frames that UCX could not send at once, kept until it has.
#pragma once

#include <memory>
#include <vector>

#include "wire.hpp"

namespace weft::ucx {

class Endpoint;

struct Parcel {
  WireHeader header;
  Endpoint* endpoint;
  std::size_t size;
  std::size_t capacity;
  std::unique_ptr<std::byte[]> payload;
};

class Outbox {
 public:
  Outbox() { spares_.reserve(most_spares); }

  /// A parcel with room for `size` bytes. The last one recycled comes first, being in the cache.
  std::unique_ptr<Parcel> take(std::size_t size);
  void recycle(std::unique_ptr<Parcel> parcel);

 private:
  static constexpr std::size_t most_spares = 16;

  std::vector<std::unique_ptr<Parcel>> spares_;
};

}  // namespace weft::ucx
