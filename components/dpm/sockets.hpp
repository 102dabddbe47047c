// Sockets that never block, and waiting for them while messages go on moving.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include <weft/descriptor.hpp>

namespace weft::dpm {

using Clock = std::chrono::steady_clock;
/// Nothing for no limit.
using Deadline = std::optional<Clock::time_point>;

struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;

  /// A name in Linux's abstract space, which is no file and goes when its socket does.
  static Address local(const std::string& name);
  /// From "10.0.0.1/4242". It never asks the resolver.
  static std::optional<Address> parse(const std::string& text);
  static Address of(int socket);

  std::string text() const;
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

/// The addresses of the interfaces in a comma list, with no port; of all, if the list is empty.
/// Loopback and link-local ones are left out.
std::vector<Address> network_addresses(const std::string& interfaces);

/// Each of these gives an empty descriptor, with errno set, if it fails.
Descriptor listen_at(const Address& address);
/// The connection may still be on its way; if it fails, the socket becomes readable.
Descriptor start_connecting(const Address& address);
/// Passes over local connections from other users.
Descriptor take_connection(int listener);

/// False only for a local socket whose other end is another user's.
bool has_own_user_at_far_end(int socket);

/// Sends a few bytes, for which a fresh socket always has room.
bool send_short(int socket, std::string_view bytes);

enum class Reading { incomplete, complete, ended };
/// Appends what has come to `bytes`, until it holds `size`.
Reading read_up_to(int socket, std::string& bytes, std::size_t size);

/// Waits until one of the sockets is ready, and returns false if the deadline comes first. `what`
/// completes "waiting for ...". Throws if the groups can no longer meet.
bool await(std::span<const pollfd> sockets, Deadline deadline, const char* what);

/// Waits until `bytes` holds `size`. The answer is incomplete only after the deadline.
Reading await_bytes(int socket, std::string& bytes, std::size_t size, Deadline deadline,
                    const char* what);

}  // namespace weft::dpm
