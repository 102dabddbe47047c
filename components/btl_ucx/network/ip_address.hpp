// An address of either version of IP, and what a socket says of its two ends.
#pragma once

#include <sys/socket.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft::ucx {

class IpAddress {
 public:
  IpAddress() = default;
  /// Four bytes or sixteen, in the network's order.
  explicit IpAddress(std::span<const std::byte> bytes);
  static std::optional<IpAddress> parse(const std::string& text);

  int family() const { return size_ == 4 ? AF_INET : AF_INET6; }
  std::span<const std::byte> bytes() const { return {bytes_.data(), size_}; }
  bool is_loopback() const;
  /// How many leading bits the two share; -1 if their families differ.
  int common_bits(const IpAddress& other) const;
  std::string text() const;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang 14 sees a 0 in what it generates.
  auto operator<=>(const IpAddress&) const = default;

 private:
  std::uint8_t size_ = 4;
  std::array<std::byte, 16> bytes_{};
};

struct SocketAddress {
  IpAddress ip;
  std::uint16_t port = 0;

  /// Nothing unless it is of IP.
  static std::optional<SocketAddress> from(const sockaddr* address);
  static std::optional<SocketAddress> near_end_of(int socket);
  /// It also knows where a socket that is still connecting leads.
  static std::optional<SocketAddress> far_end_of(int socket);
  /// As the system call.
  int connect(int socket) const;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang 14 sees a 0 in what it generates.
  auto operator<=>(const SocketAddress&) const = default;
};

/// All of this process's, be they sockets or not. Empty without /proc.
std::vector<int> open_descriptors();

}  // namespace weft::ucx
