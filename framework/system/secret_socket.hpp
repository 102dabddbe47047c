// A local datagram socket that hears only this user's processes, and of those only the ones that
// know its secret. Neither check is enough: where our own user has no number, in a user namespace,
// all users look alike. Its name is abstract, so it leaves nothing in the file system.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>
#include <optional>
#include <weft/descriptor.hpp>

namespace weft {

/// Plain data. Other users can list the name, which is 0 if there is no socket.
struct SocketAddress {
  using Secret = std::array<std::uint32_t, 4>;

  std::uint64_t name = 0;
  Secret secret{};
};

/// Takes what a system call returned. A program that was started with a standard stream closed must
/// not print into a file of ours.
Descriptor above_standard_streams(int descriptor);

class SecretSocket {
 public:
  struct Datagram {
    bool from_our_user = false;
    /// The descriptor that it carried, if any.
    Descriptor enclosure;
    /// Whether it carried one for which this process has no room.
    bool enclosure_lost = false;
    sockaddr_un sender{};
    socklen_t sender_size = 0;
  };

  /// Each gives an empty socket, with errno set, if the system refuses.
  static SecretSocket listen();
  static SecretSocket connect(const SocketAddress& address);

  explicit operator bool() const { return static_cast<bool>(socket_); }
  int descriptor() const { return socket_.get(); }
  /// For a descriptor that somebody else has closed.
  void disown() { socket_.release(); }
  const SocketAddress& address() const { return address_; }

  /// None of these waits. Those that send return false, with errno set, if they did not.
  /// Sends the secret to the socket that this one is connected to.
  bool knock() const;
  /// The next datagram that has the secret, if one has come.
  std::optional<Datagram> receive();
  /// `enclosure` is a descriptor, or -1.
  bool answer(const Datagram& question, int enclosure) const;

 private:
  bool send(const sockaddr_un* to, socklen_t size, int enclosure) const;
  void keep_strangers_out();

  Descriptor socket_;
  SocketAddress address_;
  bool filtered_ = false;
};

}  // namespace weft
