// Going over the pieces of an access, one by one or in clusters of close neighbours.
#pragma once

#include <weft/io.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace weft::posix {

using Bytes = std::span<std::byte>;

/// The offsets from an access's first byte to after its last. Both are 0 if it has no data.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

inline Span span_of(const weft_io_access& access) {
  if (access.data.size == 0) {
    return {};
  }
  return {weft_io_offset_of(access.view, access.position),
          weft_io_offset_of(access.view, access.position + access.data.size - 1) + 1};
}

inline std::int64_t size_of(const weft_io_access& access) {
  return static_cast<std::int64_t>(access.data.size);
}

inline Bytes data_of(const weft_io_access& access) {
  return {static_cast<std::byte*>(access.data.base), access.data.size};
}

/// The part of an access between two of its positions.
inline weft_io_access between(weft_io_access access, std::int64_t first, std::int64_t last) {
  access.data = {data_of(access).data() + (first - access.position),
                 static_cast<std::size_t>(last - first)};
  access.position = first;
  return access;
}

/// The part of an access that lies within `span`. Its offsets must rise with its positions.
inline weft_io_access within(const weft_io_access& access, Span span) {
  const std::int64_t end = access.position + size_of(access);
  const std::int64_t first = weft_io_position_at(access.view, span.begin, access.position, end);
  return between(access, first, weft_io_position_at(access.view, span.end, first, end));
}

/// Calls `visit(offset, size)` for each piece that holds some of the `size` bytes from `position`
/// on, until it answers false.
template <class Visit>
[[gnu::always_inline]] inline void for_each_place(const weft_io_view& given, std::int64_t position,
                                                  std::int64_t size, Visit visit) {
  // These are copies, which the visitor's stores cannot alias.
  const weft_io_view view = given;
  const std::int64_t extent = view.type->extent;
  const std::int64_t tile_size = view.type->size;
  if (size == 0 || view.type->dense != 0) {
    if (size != 0) {
      visit(weft_io_offset_of(&view, position), size);
    }
    return;
  }
  std::int64_t origin = view.displacement + position / tile_size * extent;
  std::int64_t inside = position % tile_size;
  // A visitor may stop after one piece, so a view is asked for few at first.
  std::array<weft_io_piece, 257> listed;
  std::size_t room = 2;
  while (true) {
    const weft_io_piece* piece = listed.data();
    const weft_io_piece* end = nullptr;
    if (view.pieces != nullptr) {
      piece = inside == 0 ? view.pieces : view.pieces + weft_io_piece_at(&view, inside);
      end = view.pieces + view.piece_count;
    } else {
      end = piece + view.list(&given, inside, listed.data(), room);
      room = std::min(2 * room, listed.size() - 1);
    }
    for (; piece != end; ++piece) {
      const std::int64_t length = std::min(piece[1].position - inside, size);
      size -= length;
      if (!visit(origin + piece->offset + (inside - piece->position), length) || size == 0) {
        return;
      }
      inside += length;
    }
    if (inside == tile_size) {
      inside = 0;
      origin += extent;
    }
  }
}

/// Calls `visit(offset, bytes)` for each piece, until it answers false. The access has no stream.
template <class Visit>
[[gnu::always_inline]] inline void for_each_piece(const weft_io_access& access, Visit visit) {
  std::byte* next = data_of(access).data();
  for_each_place(*access.view, access.position, size_of(access),
                 [&](std::int64_t offset, std::int64_t size) {
                   return visit(offset, Bytes(std::exchange(next, next + size), size));
                 });
}

/// Pieces that follow one another in the file, with short gaps.
struct Cluster {
  weft_io_access access;
  Span span;
  std::int64_t pieces;
};

/// Cuts an access into clusters, and calls `visit(cluster)` until it answers false.
/// `joins(gap, size)` says whether a piece of `size` bytes joins the one `gap` bytes before it.
template <class Joins, class Visit>
void for_each_cluster(weft_io_access rest, Joins joins, Visit visit) {
  while (rest.data.size > 0) {
    Span span;
    std::int64_t pieces = 0;
    std::int64_t next = rest.position;
    for_each_piece(rest, [&](std::int64_t offset, Bytes data) {
      if (pieces == 0) {
        span.begin = offset;
      } else if (offset < span.end || !joins(offset - span.end, std::ssize(data))) {
        return false;
      }
      span.end = offset + std::ssize(data);
      next += std::ssize(data);
      ++pieces;
      return true;
    });
    if (!visit(Cluster{between(rest, rest.position, next), span, pieces})) {
      return;
    }
    rest = between(rest, next, rest.position + size_of(rest));
  }
}

/// A memcpy that makes no call for a short piece. It stores no byte outside the piece.
[[gnu::always_inline]] inline void copy_piece(std::byte* to, const std::byte* from,
                                              std::size_t size) {
  const auto copy_ends = [=](std::size_t end_size) {
    std::memcpy(to, from, end_size);
    std::memcpy(to + size - end_size, from + size - end_size, end_size);
  };
  if (size > 32 || size < 4) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else {
    copy_ends(4);
  }
}

}  // namespace weft::posix
