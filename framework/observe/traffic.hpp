// How much has gone to and from peers.
#pragma once

#include <cstdint>

namespace weft {

struct Traffic {
  std::uint64_t sent_frames = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_frames = 0;
  std::uint64_t received_bytes = 0;

  void add(const Traffic& more) {
    sent_frames += more.sent_frames;
    sent_bytes += more.sent_bytes;
    received_frames += more.received_frames;
    received_bytes += more.received_bytes;
  }
};

}  // namespace weft
