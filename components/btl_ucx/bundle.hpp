// Several short frames in one message, which costs the network hardly more than one of them would.
#pragma once

#include <cstring>

#include "outbox.hpp"

namespace weft::ucx {

/// Comes before each frame's payload, with no padding.
struct BundledFrame {
  weft_frame_header frame;
  std::uint32_t kind;
  std::uint32_t size;
};

/// The parcel must have room.
inline void append_frame(Parcel& bundle, const BundledFrame& header, const Payload& payload) {
  std::byte* const end = bundle.room.get() + bundle.payload.size;
  std::memcpy(end, &header, sizeof header);
  payload.copy(0, {end + sizeof header, header.size});
  bundle.payload.size += sizeof header + header.size;
}

/// Calls `visit(header, payload)` for each frame, in order.
template <class Visit>
void for_each_frame(weft_run bundle, Visit visit) {
  auto* const start = static_cast<std::byte*>(bundle.base);
  for (std::size_t offset = 0; offset < bundle.size;) {
    BundledFrame header{};
    std::memcpy(&header, start + offset, sizeof header);
    offset += sizeof header;
    visit(header, weft_run{start + offset, header.size});
    offset += header.size;
  }
}

}  // namespace weft::ucx
