// What a process tells others so that they can choose a network: the btl's address.
#pragma once

#include <weft/base.h>

#include <chrono>
#include <weft/wire.hpp>

#include "ip_address.hpp"

namespace weft::ucx {

/// Where UCX accepts TCP connections on one interface, other than loopback.
struct Listener {
  SocketAddress address;
  std::uint16_t speed = 0;  ///< In 100 Mbit/s.
  std::uint8_t worker = 0;
};

struct Card {
  std::string host_name;
  /// Equal for processes that have the same interfaces.
  std::uint64_t network_stack = 0;
  /// Whether the first worker has RDMA or shared memory.
  bool has_more_than_tcp = false;
  /// How often the kernel sends something on each idle connection; zero if that is not known.
  std::chrono::seconds heartbeat{};
  std::vector<Listener> listeners;
  /// UCX's address of each worker.
  std::vector<std::vector<std::byte>> workers;

  /// Names this host and its network stack.
  static Card of_this_process();
  static Card read(WireReader& wire);
  void write(WireWriter& wire) const;

  /// A worker's address, in which UCX finds no way by TCP but to `kept`, which may be null.
  std::vector<std::byte> address_by(std::size_t worker, const Listener* kept) const;
};

}  // namespace weft::ucx
