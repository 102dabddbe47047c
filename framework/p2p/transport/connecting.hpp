// A channel's wait for connections that their btls have left pending.
//
// The wait takes a place in the channel's backlog. So all that is sent later queues behind it in
// order, and whatever waits for a backlog, such as parting, waits for the connection too.
#pragma once

#include <weft/btl.h>

#include <cstddef>

#include "p2p/message/outgoing.hpp"
#include "p2p/transport/transports.hpp"

namespace weft {

class Connecting final : private Outgoing {
 public:
  explicit Connecting(Channel& channel) : channel_(channel) {}
  Connecting(const Connecting&) = delete;
  Connecting& operator=(const Connecting&) = delete;
  ~Connecting();

  /// Holds the channel back until that route is connected.
  void await(const Route& route);
  /// It stays true if a connection fails.
  bool under_way() const { return awaited_ != 0; }

  /// Counts a frame of which the backlog has taken a copy.
  void note_stored(std::size_t size) { stored_ += size + frame_overhead; }
  /// Whether the backlog only waits for a connection, and is short enough that no caller need stop.
  bool has_room() const { return under_way() && stored_ < most_stored; }

  /// As the transport service `connected`.
  static void conclude(const weft_endpoint* endpoint);

 private:
  static constexpr std::size_t frame_overhead = 128;
  static constexpr std::size_t most_stored = 256 << 10;

  bool push(Channel& /*channel*/) override { return !under_way(); }
  void pushed(Channel& /*channel*/) override { queued_ = false; }
  Request* dropped() override;

  Channel& channel_;
  std::size_t stored_ = 0;
  int awaited_ = 0;
  bool queued_ = false;
};

}  // namespace weft
