// The root's TCP port, and a collector's way to it.
//
// The two show each other three secrets in turn: the collector's call, the root's reply and the
// collector's proof. One of the root's addresses may lead to a stranger from where the collector
// is, and that one learns only the call. No message is read before the proof.
#pragma once

#include <array>
#include <string>
#include <vector>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

struct Passwords {
  using Word = std::array<std::uint64_t, 2>;

  Word call{};
  Word reply{};
  Word proof{};
};

/// One that has connected to the port, and has yet to prove itself. It never waits.
class Caller {
 public:
  enum class Standing { unproven, proven, refused };

  Caller(Descriptor socket, const Passwords& passwords)
      : socket_(std::move(socket)), passwords_(passwords) {}

  int descriptor() const { return socket_.get(); }
  Standing advance();
  Descriptor take_socket() { return std::move(socket_); }

 private:
  Descriptor socket_;
  Passwords passwords_;
  Passwords::Word heard_{};
  std::size_t heard_bytes_ = 0;
  bool has_called_ = false;
};

class RootPort {
 public:
  /// Listens on all addresses. If the system refuses, the port is empty and errno is set.
  static RootPort open();
  /// The same, for callers on this machine alone.
  static RootPort open_on_loopback();

  explicit operator bool() const { return static_cast<bool>(socket_); }
  int descriptor() const { return socket_.get(); }
  /// The value of `collector::root_variable`. It has addresses, since names may not resolve.
  const std::string& address() const { return address_; }
  /// Its descriptor is -1, with errno set, if nobody is waiting or can be taken.
  Caller accept() const;

 private:
  /// For a socket that listens at `port`, which is in the network's order, or 0 after a failure.
  static RootPort at(Descriptor socket, std::uint16_t port);

  Descriptor socket_;
  Passwords passwords_;
  std::string address_;
};

/// Tries each of the root's addresses, with growing patience, until one answers rightly or none
/// may. That can take minutes. The descriptor is empty if none has.
Descriptor call_root(const std::string& address);

}  // namespace weft::mpirun
