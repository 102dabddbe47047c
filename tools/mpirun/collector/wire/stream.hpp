// Whole messages over a stream socket, between two ends that know each other. It never waits.
#pragma once

#include <poll.h>

#include <functional>
#include <weft/descriptor.hpp>

#include "collector/wire/messages.hpp"

namespace weft::mpirun {

class MessageStream {
 public:
  using Reader = std::function<void(std::span<const std::byte>)>;

  /// What was sent before is kept for it.
  void attach(Descriptor socket) { socket_ = std::move(socket); }
  bool is_attached() const { return static_cast<bool>(socket_); }

  void send(std::span<const std::byte> message);
  bool has_output() const { return !output_.empty(); }

  pollfd awaited() const;
  /// Writes and reads what it can. Returns false once the other end has gone, or `reader` throws.
  bool advance(const Reader& reader);

 private:
  void write_some();

  Descriptor socket_;
  Bytes input_;
  Bytes output_;
  std::size_t written_ = 0;
};

}  // namespace weft::mpirun
