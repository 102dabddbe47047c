// How much has gone through each btl.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "mca/immortal.hpp"

namespace weft {

struct Traffic {
  std::uint64_t sent_frames = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_frames = 0;
  std::uint64_t received_bytes = 0;

  void count_sent(std::size_t bytes) {
    ++sent_frames;
    sent_bytes += bytes;
  }
};

/// By the btl's name, whether it is open yet or not. An entry never moves.
inline std::map<std::string, Traffic>& all_traffic() {
  static Immortal<std::map<std::string, Traffic>> by_btl;
  return *by_btl;
}

inline Traffic& traffic_of(const std::string& btl) {
  return all_traffic()[btl];
}

/// That of the btl whose turn it is to deliver frames.
inline constinit Traffic* arriving_traffic = nullptr;

}  // namespace weft
