// Sockets that never block, and waiting for them while messages go on moving.
#include "sockets.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <weft/plugin.hpp>
#include <weft/process.hpp>

namespace weft::dpm {
namespace {

Address copy_of(const sockaddr* address, socklen_t size) {
  Address copy{.size = size};
  std::memcpy(&copy.storage, address, size);
  return copy;
}

Descriptor make_socket(const Address& address) {
  Descriptor made(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (made && address.storage.ss_family != AF_UNIX) {
    // Keep-alive is how the death of a whole machine is noticed. Connections inherit both.
    const int on = 1;
    setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(made.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  }
  return made;
}

bool is_listed(const std::string& list, const std::string& name) {
  return list.empty() || ("," + list + ",").find("," + name + ",") != std::string::npos;
}

/// A progress hook for as long as it lives. One descriptor stands for all that it watches.
class Watch : private weft_progress_hook {
 public:
  Watch(std::span<const pollfd> sockets, Deadline deadline)
      : weft_progress_hook{.poll = look}, events_(epoll_create1(EPOLL_CLOEXEC)) {
    for (const pollfd& socket : sockets) {
      add(socket.fd, socket.events);
    }
    if (deadline) {
      timer_ = Descriptor(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
      const long left =
          std::max<long>(std::chrono::nanoseconds(*deadline - Clock::now()).count(), 1);
      const itimerspec time{.it_value = {left / std::nano::den, left % std::nano::den}};
      timerfd_settime(timer_.get(), 0, &time, nullptr);
      add(timer_.get(), POLLIN);
    }
    descriptor = events_.get();
    host->progress->add_hook(this);
  }
  Watch(const Watch&) = delete;
  ~Watch() { host->progress->remove_hook(this); }

  bool ready() const { return ready_; }

 private:
  static int look(weft_progress_hook* self) {
    auto& watch = *static_cast<Watch*>(self);
    epoll_event event{};
    if (watch.ready_ || epoll_wait(watch.descriptor, &event, 1, 0) <= 0) {
      return 0;
    }
    watch.ready_ = true;
    return 1;
  }

  void add(int watched, short events) {
    epoll_event event{.events = static_cast<std::uint32_t>(events)};
    if (!events_ || watched < 0 || epoll_ctl(events_.get(), EPOLL_CTL_ADD, watched, &event) != 0) {
      fail(WEFT_ERR_OTHER, "cannot wait for a socket: {}", system_reason());
    }
  }

  Descriptor events_;
  Descriptor timer_;
  bool ready_ = false;
};

}  // namespace

Address Address::local(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return copy_of(reinterpret_cast<sockaddr*>(&address),
                 offsetof(sockaddr_un, sun_path) + 1 + length);
}

std::optional<Address> Address::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const addrinfo numeric{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (slash == std::string::npos ||
      getaddrinfo(text.substr(0, slash).c_str(), &text[slash + 1], &numeric, &found) != 0) {
    return std::nullopt;
  }
  const Address address = copy_of(found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return address;
}

Address Address::of(int socket) {
  Address address{.size = sizeof(sockaddr_storage)};
  getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage), &address.size);
  return address;
}

std::string Address::text() const {
  std::array<char, NI_MAXHOST> machine{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(get(), size, machine.data(), machine.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return fmt::format("{}/{}", machine.data(), port.data());
}

std::vector<Address> network_addresses(const std::string& interfaces) {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) {
    return {};
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  std::vector<Address> addresses;
  // A port's name has room for only a few, and IPv4's are shorter.
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
      const sockaddr* address = entry->ifa_addr;
      if (address == nullptr || address->sa_family != family ||
          (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP ||
          !is_listed(interfaces, entry->ifa_name)) {
        continue;
      }
      if (family == AF_INET) {
        addresses.push_back(copy_of(address, sizeof(sockaddr_in)));
      } else if (reinterpret_cast<const sockaddr_in6*>(address)->sin6_scope_id == 0) {
        addresses.push_back(copy_of(address, sizeof(sockaddr_in6)));
      }
    }
  }
  return addresses;
}

Descriptor listen_at(const Address& address) {
  Descriptor made = make_socket(address);
  const bool listening = made && bind(made.get(), address.get(), address.size) == 0 &&
                         listen(made.get(), SOMAXCONN) == 0;
  return listening ? std::move(made) : Descriptor();
}

Descriptor start_connecting(const Address& address) {
  Descriptor made = make_socket(address);
  const bool started =
      made && (connect(made.get(), address.get(), address.size) == 0 || errno == EINPROGRESS);
  return started ? std::move(made) : Descriptor();
}

Descriptor take_connection(int listener) {
  while (true) {
    Descriptor taken(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!taken || has_own_user_at_far_end(taken.get())) {
      return taken;
    }
  }
}

bool has_own_user_at_far_end(int socket) {
  if (Address::of(socket).storage.ss_family != AF_UNIX) {
    return true;
  }
  const std::optional<ucred> far_end = far_end_of(socket);
  return far_end && far_end->uid == geteuid();
}

bool send_short(int socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

Reading read_up_to(int socket, std::string& bytes, std::size_t size) {
  std::array<char, 16 << 10> block;
  while (bytes.size() < size) {
    const ssize_t count =
        recv(socket, block.data(), std::min(block.size(), size - bytes.size()), MSG_DONTWAIT);
    if (count <= 0) {
      return count < 0 && (errno == EAGAIN || errno == EINTR) ? Reading::incomplete
                                                              : Reading::ended;
    }
    bytes.append(block.data(), count);
  }
  return Reading::complete;
}

bool await(std::span<const pollfd> sockets, Deadline deadline, const char* what) {
  if (deadline && Clock::now() >= *deadline) {
    return false;
  }
  const Watch watch(sockets, deadline);
  auto is_ready = [&] { return watch.ready(); };
  const weft_wait wait = make_wait(what, is_ready, Ending::from_outside);
  check(host->dynamic->wait_for_other_side(&wait));
  return true;
}

Reading await_bytes(int socket, std::string& bytes, std::size_t size, Deadline deadline,
                    const char* what) {
  const pollfd readable{socket, POLLIN, 0};
  Reading reading = Reading::incomplete;
  while ((reading = read_up_to(socket, bytes, size)) == Reading::incomplete &&
         await({&readable, 1}, deadline, what)) {
  }
  return reading;
}

}  // namespace weft::dpm
