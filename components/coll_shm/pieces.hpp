// Cutting data into pieces, and copying them into and out of common memory.
#pragma once

#include "lane.hpp"

namespace weft::shm {

/// `total` items, `length` at a time. No items make one empty piece.
struct Pieces {
  Count total;
  Count length;

  /// Pieces of at most `bytes`, where each item takes `item_size`.
  static Pieces within(Count bytes, Count total, Count item_size) {
    return {total, total * item_size <= bytes ? total : bytes / item_size};
  }

  Count count() const { return total <= length ? 1 : (total + length - 1) / length; }
  Range operator[](Count index) const {
    return {std::min(index * length, total), std::min((index + 1) * length, total)};
  }
};

/// For data that flows one way. Short pieces let readers start while a writer still writes, but
/// only if they have CPUs.
inline Count one_way_piece(const Lane& lane, Count bytes) {
  constexpr Count shortest = 16384;
  return std::min(lane.crowded ? bytes : std::max(shortest, bytes / 4 & -shortest),
                  lane.piece_size);
}

inline void pack(const Lane& lane, const weft_buffer& from, Range bytes, std::byte* to) {
  if (from.type->dense != 0) {
    lane.write(to, offset_by(from.base, from.type->true_lower_bound + bytes.begin), bytes.size());
  } else if (bytes.size() != 0) {
    host->data->pack(&from, bytes.begin, {to, static_cast<std::size_t>(bytes.size())});
  }
}

inline void unpack(const std::byte* from, const weft_buffer& to, Range bytes) {
  const auto size = static_cast<std::size_t>(bytes.size());
  if (to.type->dense != 0) {
    copy_bytes(offset_by(to.base, to.type->true_lower_bound + bytes.begin), from, size);
  } else if (size != 0) {
    host->data->unpack(&to, bytes.begin, {const_cast<std::byte*>(from), size});
  }
}

/// As the data service `copy`, for the block that stays with this rank.
inline weft_status copy_own(const weft_buffer& from, const weft_buffer& to) {
  constexpr Count short_block = 1024;
  if (from.type->dense == 0 || size_of(from) > std::min(size_of(to), short_block)) {
    return host->data->copy(&from, &to);
  }
  unpack(static_cast<std::byte*>(offset_by(from.base, from.type->true_lower_bound)), to,
         {0, size_of(from)});
  return WEFT_OK;
}

/// The rank `distance` places on round the ring. Each starts after itself, so readers spread out.
inline int rank_after(const Members& members, int distance) {
  const int rank = members.rank + distance;
  return rank < members.ranks ? rank : rank - members.ranks;
}

}  // namespace weft::shm
