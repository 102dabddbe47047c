// A buffer as the runs that a single copy moves.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "p2p/transport/channel.hpp"
#include "runtime/memory/lasting_memory.hpp"

namespace weft {

/// It lives in a request, and so stays in place while a btl refers to it.
class Runs {
 public:
  /// The first `size` bytes of a buffer; or nothing, if its runs are too short to be worth it.
  std::span<const weft_run> of(const Buffer& buffer, Count size) {
    if (buffer.dense()) {
      only_ = {buffer.start(), static_cast<std::size_t>(size)};
      return {&only_, 1};
    }
    many_ = long_runs(buffer, message_settings.single_copy_run);
    std::size_t used = 0;
    for (std::size_t left = size; left > 0 && used < many_.size(); ++used) {
      many_[used].size = std::min(many_[used].size, left);
      left -= many_[used].size;
    }
    return {many_.data(), used};
  }

 private:
  weft_run only_;
  std::vector<weft_run> many_;
};

/// Lets a btl keep the buffer of a persistent request registered, if it is one run. Programs free
/// the buffer before the request, so the pledge holds only while the request is active.
inline Pledge pledge_buffer(const Buffer& buffer, const Request& request) {
  const weft_run whole{buffer.start(), static_cast<std::size_t>(buffer.size())};
  return Pledge(buffer.dense() ? whole : weft_run{}, [&request] { return request.active(); });
}

}  // namespace weft
