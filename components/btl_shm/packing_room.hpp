// Where the core packs a long frame that it has reserved. Short stores into lines that another core
// holds can be slow, and cannot stream, so it may pay to pack aside and have the copy engine
// follow.
#pragma once

#include <utility>
#include <vector>

#include "endpoint.hpp"

namespace weft::shm {

/// One serves the process, as a commit is the next call after each reservation.
class PackingRoom {
 public:
  /// Reserves room for a frame, and returns where to pack it, or null.
  void* reserve(Endpoint& endpoint, std::size_t size) {
    void* reserved = endpoint.reserve(size);
    if (size < StoreChooser::shortest || reserved == nullptr || endpoint.reserved_a_cell()) {
      return reserved;
    }
    const auto [way, timed] = next_turn(endpoint);
    if (way == Packing::aside) {
      aside_.resize(std::max(aside_.size(), size));
      destination_ = reserved;
    }
    start_ = timed ? contest_clock() : 0;
    return way == Packing::aside ? aside_.data() : reserved;
  }

  /// Afterwards the frame is in the room that was reserved.
  void leave(Endpoint& endpoint, std::size_t size) {
    const Packing way = destination_ != nullptr ? Packing::aside : Packing::in_place;
    if (way == Packing::aside) {
      endpoint.store(std::exchange(destination_, nullptr), aside_.data(), size, false);
    }
    if (start_ != 0) {
      const auto time = static_cast<float>(contest_clock() - std::exchange(start_, 0) + 1);
      endpoint.packings.note(
          way, (way == Packing::aside ? aside_handicap : 1) * time / static_cast<float>(size));
    }
  }

 private:
  /// The time leaves out what a copy costs the reader, and the caches.
  static constexpr float aside_handicap = 1.25F;

  static decltype(Endpoint::packings)::Turn next_turn(Endpoint& endpoint) {
    const CopyWay wanted = endpoint.settings.copy_way;
    if (wanted != CopyWay::observed || host->progress->crowded() != 0) {
      return {wanted == CopyWay::streaming ? Packing::aside : Packing::in_place, false};
    }
    return endpoint.packings.next();
  }

  std::vector<std::byte> aside_;
  /// Null unless the frame is being packed aside.
  void* destination_ = nullptr;
  /// 0 unless it is being timed.
  std::int64_t start_ = 0;
};

}  // namespace weft::shm
