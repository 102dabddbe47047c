// The root's address is words: the wire's version, the port, the secrets, and its IP addresses.
#include "collector/wire/port.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <iterator>
#include <memory>
#include <sstream>
#include <weft/error.hpp>

#include "collector/wire/messages.hpp"
#include "support/text.hpp"

namespace weft::mpirun {
namespace {

constexpr std::chrono::milliseconds first_patience{250};
constexpr std::chrono::milliseconds last_patience_for_root{32'000};
/// A host that answers nothing for so long is lost, whether or not anything was sent to it.
constexpr int silent_seconds = 60;
/// The address travels in rank 0's record.
constexpr std::size_t most_addresses = 16;

void set_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

/// Accepted connections inherit the options.
Descriptor make_tcp_socket(int family) {
  Descriptor made(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (made) {
    set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(made, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(made, IPPROTO_TCP, TCP_KEEPIDLE, silent_seconds / 2);
    set_option(made, IPPROTO_TCP, TCP_KEEPINTVL, silent_seconds / 6);
    set_option(made, IPPROTO_TCP, TCP_USER_TIMEOUT, silent_seconds * 1000);
  }
  return made;
}

/// Those by which another machine might reach this one, with IPv4's first.
Names own_ip_addresses() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) {
    return {};
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  Names addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
      std::array<char, NI_MAXHOST> text{};
      if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == family &&
          (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP &&
          getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0 &&
          std::string_view(text.data()).find('%') == std::string::npos) {
        addresses.emplace_back(text.data());
      }
    }
  }
  return addresses;
}

/// An address that this machine has too, such as docker0's, leads here. If all do, so does the
/// root. Of the others, those come first that begin as one of ours does.
Names addresses_to_try(Names theirs) {
  const Names ours = own_ip_addresses();
  std::erase_if(theirs, [&](const std::string& address) { return has_name(ours, address); });
  std::ranges::stable_sort(theirs, std::greater(), [&](const std::string& address) {
    std::ptrdiff_t longest = 0;
    for (const std::string& own : ours) {
      longest = std::max(longest, std::ranges::mismatch(address, own).in1 - address.begin());
    }
    return longest;
  });
  return theirs.empty() ? Names{"127.0.0.1"} : theirs;
}

bool send_word(const Descriptor& socket, const Passwords::Word& word) {
  return send(socket.get(), word.data(), sizeof word, MSG_NOSIGNAL) == sizeof word;
}

/// It takes the same time wherever they differ.
bool is_same_word(const Passwords::Word& left, const Passwords::Word& right) {
  return ((left[0] ^ right[0]) | (left[1] ^ right[1])) == 0;
}

struct Attempt {
  Descriptor socket{};
  /// Whether more patience might help. A root with many callers drops the slowest.
  bool may_work_later = false;
};

Attempt call_at(const std::string& host, const std::string& port, const Passwords& passwords,
                std::chrono::milliseconds patience) {
  const addrinfo numeric{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &numeric, &found) != 0) {
    return {};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  Descriptor socket = make_tcp_socket(found->ai_family);
  if (connect(socket.get(), found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS) {
    return {};
  }
  const auto await = [&](short event) {
    pollfd awaited{socket.get(), event, 0};
    return poll(&awaited, 1, static_cast<int>(patience.count())) > 0;
  };
  if (!await(POLLOUT)) {
    return {.may_work_later = true};
  }
  if (!send_word(socket, passwords.call)) {
    return {};
  }
  Passwords::Word reply{};
  if (!await(POLLIN) || recv(socket.get(), reply.data(), sizeof reply, 0) != sizeof reply) {
    return {.may_work_later = true};
  }
  const bool is_root = is_same_word(reply, passwords.reply) && send_word(socket, passwords.proof);
  return {.socket = is_root ? std::move(socket) : Descriptor()};
}

/// Returns the port's number in the network's order, or 0.
template <class Address>
in_port_t listen_at(const Descriptor& socket, Address address, in_port_t Address::*port) {
  auto* const plain = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const bool listens = socket && bind(socket.get(), plain, size) == 0 &&
                       listen(socket.get(), SOMAXCONN) == 0 &&
                       getsockname(socket.get(), plain, &size) == 0;
  return listens ? address.*port : 0;
}

}  // namespace

Caller::Standing Caller::advance() {
  const auto room = std::as_writable_bytes(std::span(heard_)).subspan(heard_bytes_);
  const ssize_t count = recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
  if (count <= 0) {
    return count < 0 && errno == EAGAIN ? Standing::unproven : Standing::refused;
  }
  heard_bytes_ = (heard_bytes_ + count) % sizeof heard_;
  if (heard_bytes_ != 0) {
    return Standing::unproven;
  }
  if (std::exchange(has_called_, true)) {
    return is_same_word(heard_, passwords_.proof) ? Standing::proven : Standing::refused;
  }
  return is_same_word(heard_, passwords_.call) && send_word(socket_, passwords_.reply)
             ? Standing::unproven
             : Standing::refused;
}

RootPort RootPort::at(Descriptor socket, std::uint16_t port) {
  RootPort made;
  if (port == 0 || getentropy(&made.passwords_, sizeof made.passwords_) != 0) {
    return {};
  }
  made.socket_ = std::move(socket);
  made.address_ = fmt::format("{} {}", wire_version(), ntohs(port));
  for (const auto& word : {made.passwords_.call, made.passwords_.reply, made.passwords_.proof}) {
    made.address_ += fmt::format(" {} {}", word[0], word[1]);
  }
  return made;
}

RootPort RootPort::open() {
  Descriptor socket = make_tcp_socket(AF_INET6);
  set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  in_port_t port =
      listen_at(socket, sockaddr_in6{.sin6_family = AF_INET6}, &sockaddr_in6::sin6_port);
  if (port == 0) {
    socket = make_tcp_socket(AF_INET);
    port = listen_at(socket, sockaddr_in{.sin_family = AF_INET}, &sockaddr_in::sin_port);
  }
  RootPort made = at(std::move(socket), port);
  if (made) {
    Names addresses = own_ip_addresses();
    addresses.resize(std::min(addresses.size(), most_addresses));
    made.address_ += " " + joined(addresses, " ");
  }
  return made;
}

RootPort RootPort::open_on_loopback() {
  Descriptor socket = make_tcp_socket(AF_INET);
  const sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const in_port_t port = listen_at(socket, loopback, &sockaddr_in::sin_port);
  return at(std::move(socket), port);
}

Caller RootPort::accept() const {
  return {Descriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)),
          passwords_};
}

Descriptor call_root(const std::string& address) {
  std::istringstream words(address);
  std::uint64_t version = 0;
  std::string port;
  Passwords passwords;
  words >> version >> port;
  for (Passwords::Word* word : {&passwords.call, &passwords.reply, &passwords.proof}) {
    words >> (*word)[0] >> (*word)[1];
  }
  if (!words || version != wire_version()) {
    return {};
  }
  Names hosts = addresses_to_try({std::istream_iterator<std::string>(words), {}});
  for (auto patience = first_patience; patience <= last_patience_for_root; patience *= 2) {
    for (const std::string& host : std::exchange(hosts, {})) {
      Attempt attempt = call_at(host, port, passwords, patience);
      if (attempt.socket) {
        return std::move(attempt.socket);
      }
      if (attempt.may_work_later) {
        hosts.push_back(host);
      }
    }
  }
  return {};
}

}  // namespace weft::mpirun
