// What travels between two processes: numbered active messages, each with this header.
#pragma once

#include <weft/btl.h>
#include <weft/services/peers.h>

#include <cstddef>
#include <cstdint>

namespace weft::ucx {

/// Kinds below 256 are the core's frames.
enum Kind : std::uint32_t {
  hello = 256,  ///< Opens an endpoint. See link.cpp.
  bundled,      ///< The payload is several frames. See bundle.hpp.
  filler        ///< Means nothing. Once it has left its sender, so has everything before it.
};

struct WireHeader {
  static constexpr unsigned rank_bits = 23;

  weft_frame_header frame;
  /// Counts the messages from one process to another, which UCX may deliver in any order.
  std::uint32_t sequence;
  std::uint32_t kind : 32 - rank_bits;
  std::uint32_t rank : rank_bits;
  /// Left off where `rank` is enough to name the sender.
  weft_process_name sender;
};

constexpr std::size_t short_header_size = offsetof(WireHeader, sender);

constexpr std::size_t header_size_between(weft_process_name from, weft_process_name to) {
  return from.job == to.job && from.rank >> WireHeader::rank_bits == 0 ? short_header_size
                                                                       : sizeof(WireHeader);
}

}  // namespace weft::ucx
