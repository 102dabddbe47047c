// The frames that the message layer sends over a btl.
//
// A short message is one `eager` frame, or a `first_part` and `later_part`s if it is longer than a
// fragment. Any other is a rendezvous: an `announcement`, and once a receive matches it, either a
// `finish` (the receiver has the data, from the btl's `fetch` or from the announcement itself) or a
// `clearance` that the sender answers with `fragment`s. Those name the two requests by their ids,
// and one whose id is no longer in use is dropped.
#pragma once

#include <weft/btl.h>

#include <cstdint>
#include <cstring>
#include <span>

#include "data/layout.hpp"
#include "p2p/message/id_table.hpp"

namespace weft {

/// Each comment gives the header, and then the payload.
enum class FrameKind : std::uint32_t {
  eager,         ///< Envelope; the data.
  announcement,  ///< Envelope; an Announcement and what it says follows.
  clearance,     ///< The send and the receive; the Count of bytes wanted.
  fragment,      ///< The receive and an offset; data.
  finish,        ///< The send, and whether it was cancelled.
  cancellation,  ///< Envelope; the send.
  credit,        ///< How much eager credit the receiver hands back.
  active,        ///< Envelope; an active message.
  signature,     ///< Nothing; the Signature of the next message.
  parting,       ///< Nothing. See parting.hpp.
  first_part,    ///< Envelope; data.
  later_part     ///< The message's size and an offset; data.
};

using Bytes = std::span<const std::byte>;

struct Announcement {
  enum class Follows : std::uint64_t { nothing, data, ticket };

  Count size;
  RequestId send;
  Follows follows;
};

template <class T>
Bytes bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// The value at the start of a payload.
template <class T>
T leading(Bytes payload) {
  T value;
  std::memcpy(&value, payload.data(), sizeof value);
  return value;
}

}  // namespace weft
