// Noticing TCP connections that have fallen silent.
//
// Linux retransmits for a quarter of an hour, and its own limit, TCP_USER_TIMEOUT, also ends a
// connection whose peer is merely too busy to read. So we ask it now and then what each of UCX's
// sockets has heard from the peer's kernel, which answers whatever the peer is doing.
#pragma once

#include <weft/services/peers.h>

#include <ctime>
#include <map>
#include <set>
#include <weft/descriptor.hpp>

#include "card.hpp"

namespace weft::ucx {

/// How the kernel is to probe an idle connection so that a silence of `timeout` means a cut. It
/// would give up by itself a little later.
struct Keepalive {
  explicit Keepalive(std::chrono::seconds timeout);
  /// UCX probes only the connections that it dials. Those that it accepts take after the listener.
  void apply_to(int listener) const;

  int idle_seconds;
  int interval_seconds;
};

class Watchdog {
 public:
  /// Adds a timer to the epoll set `events`, so that a sleeper wakes for each round.
  Watchdog(const Card& own, std::chrono::seconds timeout, int events);

  /// A peer that we talk to by `listener`.
  void watch(const Card& peer, const SocketAddress& listener, weft_process_name name);
  void forget(const SocketAddress& listener) { peers_.erase(listener); }

  bool is_due() const { return next_round_ != never && coarse_now() >= next_round_; }
  /// Returns the peers whose connections have been silent for too long. A connection that the peer
  /// dialled does not say whose it is, and is shut down for UCX to report.
  std::vector<weft_process_name> make_round();
  bool found_silent(const IpAddress& ip) const { return silent_.contains(ip); }

 private:
  using Duration = std::chrono::nanoseconds;

  /// Silence is counted in rounds, so a long stay outside MPI adds only one.
  static constexpr int rounds_in_timeout = 12;
  static constexpr Duration never = Duration::max();

  struct History {
    SocketAddress far;
    std::uint32_t segments = 0;
    int unheard = 0;     ///< Rounds in which nothing arrived.
    int unanswered = 0;  ///< Rounds in which nothing that we repeat was acknowledged.
  };

  static Duration coarse_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
  }
  void plan_round();
  bool was_accepted(int socket) const;
  /// Returns whether the socket has been silent for too long.
  bool examine(int socket, History& history) const;

  const Card& own_;
  Duration interval_;
  Descriptor timer_;
  Duration next_round_ = never;
  std::map<SocketAddress, weft_process_name> peers_;
  std::map<int, History> histories_;
  std::set<IpAddress> silent_;
  bool all_have_heartbeats_;
};

}  // namespace weft::ucx
