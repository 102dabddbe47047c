// Copies of frames, kept until UCX has sent them.
#pragma once

#include <memory>
#include <vector>

#include "library.hpp"
#include "wire.hpp"

namespace weft::ucx {

class Endpoint;

struct Parcel {
  WireHeader header;
  Endpoint* endpoint;
  std::size_t size;
  std::size_t capacity;
  std::unique_ptr<std::byte[]> payload;
  ucp_dt_iov_t piece;  ///< The payload again, for UCX to refer to.
};

class Outbox {
 public:
  Outbox() { spares_.reserve(most_spares); }

  /// A parcel with room for `size` bytes. The last one recycled comes first, being in the cache.
  std::unique_ptr<Parcel> take(std::size_t size);
  void recycle(std::unique_ptr<Parcel> parcel);

 private:
  static constexpr std::size_t most_spares = 16;
  static constexpr std::size_t most_spare_bytes = std::size_t{2} << 20;

  std::vector<std::unique_ptr<Parcel>> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace weft::ucx
