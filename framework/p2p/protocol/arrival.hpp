// Where every frame from every btl comes in.
#pragma once

#include <weft/services/transport.h>

#include "p2p/message/frames.hpp"

namespace weft {

/// `weft_transport_services.deliver`.
int deliver_frame(weft_peer* from, std::uint32_t kind, weft_frame_header header,
                  const void* payload, std::size_t size) noexcept;

}  // namespace weft
