// What travels between two processes: numbered active messages, each with this header.
#pragma once

#include <weft/btl.h>
#include <weft/services/peers.h>

#include <cstdint>

namespace weft::ucx {

/// Kinds below 256 are the core's frames.
enum Kind : std::uint32_t {
  hello = 256,  ///< Opens an endpoint. The payload is the sender's address.
  offered,      ///< UCX's rendezvous for a long message. The sequence number names the offer.
  withdrawn     ///< The offer in `words[0]` will not be fetched.
};

struct WireHeader {
  weft_frame_header frame;
  weft_process_name sender;
  /// Counts the messages from one process to another, which UCX may deliver in any order.
  std::uint32_t sequence;
  std::uint32_t kind;
};

}  // namespace weft::ucx
