// Converting addresses to and from the system's forms.
#include "ip_address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

namespace weft::ucx {

IpAddress::IpAddress(std::span<const std::byte> bytes) : size_(bytes.size() == 4 ? 4 : 16) {
  std::copy_n(bytes.begin(), std::min<std::size_t>(size_, bytes.size()), bytes_.begin());
}

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address;
  address.size_ = text.find(':') == std::string::npos ? 4 : 16;
  if (inet_pton(address.family(), text.c_str(), address.bytes_.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

bool IpAddress::is_loopback() const {
  return size_ == 4 ? bytes_[0] == std::byte{IN_LOOPBACKNET}
                    : std::memcmp(bytes_.data(), &in6addr_loopback, size_) == 0;
}

int IpAddress::common_bits(const IpAddress& other) const {
  if (size_ != other.size_) {
    return -1;
  }
  int bits = 0;
  for (int index = 0; index < size_ && bits == 8 * index; ++index) {
    bits += std::countl_zero(std::to_integer<std::uint8_t>(bytes_[index] ^ other.bytes_[index]));
  }
  return bits;
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> letters{};
  return inet_ntop(family(), bytes_.data(), letters.data(), letters.size());
}

std::optional<SocketAddress> SocketAddress::from(const sockaddr* address) {
  if (address != nullptr && address->sa_family == AF_INET) {
    const auto& known = *reinterpret_cast<const sockaddr_in*>(address);
    return {{IpAddress(std::as_bytes(std::span(&known.sin_addr, 1))), ntohs(known.sin_port)}};
  }
  if (address != nullptr && address->sa_family == AF_INET6) {
    const auto& known = *reinterpret_cast<const sockaddr_in6*>(address);
    return {{IpAddress(std::as_bytes(std::span(&known.sin6_addr, 1))), ntohs(known.sin6_port)}};
  }
  return std::nullopt;
}

std::optional<SocketAddress> SocketAddress::near_end_of(int socket) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  return from(getsockname(socket, address, &size) == 0 ? address : nullptr);
}

std::optional<SocketAddress> SocketAddress::far_end_of(int socket) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  // SO_PEERNAME refuses a size that is larger than the address.
  for (socklen_t size : {sizeof(sockaddr_in6), sizeof(sockaddr_in)}) {
    if (getsockopt(socket, SOL_SOCKET, SO_PEERNAME, address, &size) == 0) {
      return from(address);
    }
  }
  return std::nullopt;
}

int SocketAddress::connect(int socket) const {
  if (ip.family() == AF_INET) {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&address.sin_addr, ip.bytes().data(), sizeof address.sin_addr);
    return ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  }
  sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::memcpy(&address.sin6_addr, ip.bytes().data(), sizeof address.sin6_addr);
  return ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

std::vector<int> open_descriptors() {
  std::vector<int> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    found.push_back(std::stoi(entry->path().filename()));
  }
  return found;
}

}  // namespace weft::ucx
