// Sending where UCX has only TCP. When a socket is full, UCX keeps the rest of a message that it
// was to copy, reports it sent, and writes it only in a later progress. The program may never make
// that progress, so such a send must be noticed.
#pragma once

#include "library.hpp"
#include "outbox.hpp"

namespace weft::ucx {

class Sockets {
 public:
  /// Up to here, a copy and `send` cost less than the `sendmsg` that UCX uses for plain memory.
  static constexpr std::size_t longest_packed = 2048;

  explicit Sockets(ucp_worker_h worker);
  Sockets(const Sockets&) = delete;
  Sockets& operator=(const Sockets&) = delete;
  ~Sockets();

  /// Whether the kernel has all that UCX has accepted, for every peer. It makes no system call, and
  /// an answer of no stands until a progress has found otherwise.
  bool drained();
  /// Whether that answer has been given so often that a send had better not be copied. A connection
  /// that is being made also counts as full, and is not worth the 2 MiB that UCX takes for its
  /// first send without a copy.
  bool stays_full() const { return denials_ > 8; }
  /// A datatype whose buffer is a Parcel, and which UCX copies beside its headers.
  ucp_datatype_t packed_parcel() const { return packed_parcel_; }

 private:
  ucp_worker_h worker_;
  ucp_datatype_t packed_parcel_ = 0;
  std::size_t denials_ = 0;  ///< Answers of no since the flush that is under way began.
};

}  // namespace weft::ucx
