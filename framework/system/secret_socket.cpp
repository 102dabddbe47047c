// Every datagram consists of the secret. The kernel adds who sent it.
#include "system/secret_socket.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "system/abstract_address.hpp"

namespace weft {
namespace {

/// A job's ranks may give up being root one after another.
const uid_t user_at_start = getuid();

struct Enclosures {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(int))> bytes{};
};

/// Makes a socket, and binds or connects it to the address. Asking for credentials comes second, as
/// it would give a connecting socket a name while anyone may still send to it.
Descriptor socket_at(const SocketAddress& address, int (*attach)(int, const sockaddr*, socklen_t)) {
  const AbstractAddress place(fmt::format("weft-{:016x}", address.name));
  Descriptor made =
      above_standard_streams(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  const bool ready = made && attach(made.get(), place.get(), place.size()) == 0 &&
                     setsockopt(made.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0;
  return ready ? std::move(made) : Descriptor();
}

void read_enclosures(msghdr& message, SecretSocket::Datagram& datagram) {
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_CREDENTIALS) {
      ucred sender{};
      std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
      datagram.from_our_user = sender.uid == getuid() || sender.uid == user_at_start;
    } else if (part->cmsg_type == SCM_RIGHTS) {
      // The padding leaves room for a second one, which has to be closed.
      for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
        int number = -1;
        std::memcpy(&number, CMSG_DATA(part) + at, sizeof number);
        datagram.enclosure = above_standard_streams(number);
      }
    }
  }
  datagram.enclosure_lost = (message.msg_flags & MSG_CTRUNC) != 0;
  datagram.sender_size = message.msg_namelen;
}

}  // namespace

Descriptor above_standard_streams(int descriptor) {
  Descriptor given(descriptor);
  return given && descriptor <= STDERR_FILENO
             ? Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1))
             : std::move(given);
}

SecretSocket SecretSocket::listen() {
  SecretSocket made;
  if (getentropy(&made.address_, sizeof made.address_) == 0) {
    made.socket_ = socket_at(made.address_, ::bind);
  }
  return made ? std::move(made) : SecretSocket();
}

SecretSocket SecretSocket::connect(const SocketAddress& address) {
  SecretSocket made;
  made.address_ = address;
  made.socket_ = socket_at(address, ::connect);
  return made;
}

bool SecretSocket::knock() const {
  return send(nullptr, 0, -1);
}

bool SecretSocket::answer(const Datagram& question, int enclosure) const {
  return send(&question.sender, question.sender_size, enclosure);
}

bool SecretSocket::send(const sockaddr_un* to, socklen_t size, int enclosure) const {
  SocketAddress::Secret secret = address_.secret;
  iovec content{secret.data(), sizeof secret};
  msghdr message{.msg_name = const_cast<sockaddr_un*>(to),
                 .msg_namelen = size,
                 .msg_iov = &content,
                 .msg_iovlen = 1};
  Enclosures enclosures;
  if (enclosure >= 0) {
    message.msg_control = enclosures.bytes.data();
    message.msg_controllen = CMSG_SPACE(sizeof enclosure);
    cmsghdr* part = CMSG_FIRSTHDR(&message);
    part->cmsg_len = CMSG_LEN(sizeof enclosure);
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(part), &enclosure, sizeof enclosure);
  }
  return sendmsg(socket_.get(), &message, MSG_NOSIGNAL) >= 0;
}

std::optional<SecretSocket::Datagram> SecretSocket::receive() {
  Datagram datagram;
  SocketAddress::Secret secret{};
  iovec content{secret.data(), sizeof secret};
  Enclosures enclosures;
  msghdr message{.msg_name = &datagram.sender,
                 .msg_namelen = sizeof datagram.sender,
                 .msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = enclosures.bytes.data(),
                 .msg_controllen = enclosures.bytes.size()};
  if (recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC) < 0) {
    return std::nullopt;
  }
  read_enclosures(message, datagram);
  if (secret != address_.secret) {
    keep_strangers_out();
    errno = EAGAIN;
    return std::nullopt;
  }
  return datagram;
}

/// Has the kernel drop datagrams without the secret, so that they cannot fill the queue. A filter
/// is compiled, which takes too long to do for every socket.
void SecretSocket::keep_strangers_out() {
  if (std::exchange(filtered_, true)) {
    return;
  }
  constexpr std::size_t words = std::tuple_size_v<SocketAddress::Secret>;
  std::array<sock_filter, 2 * words + 2> steps{};
  for (std::uint32_t word = 0; word < words; ++word) {
    const auto to_last_step = static_cast<std::uint8_t>(2 * (words - word) - 1);
    steps[2 * word] = {BPF_LD | BPF_W | BPF_ABS, 0, 0, 4 * word};
    steps[2 * word + 1] = {BPF_JMP | BPF_JEQ | BPF_K, 0, to_last_step,
                           ntohl(address_.secret[word])};
  }
  steps[2 * words] = {BPF_RET | BPF_K, 0, 0, sizeof address_.secret};
  steps.back() = {BPF_RET | BPF_K, 0, 0, 0};
  const sock_fprog filter{steps.size(), steps.data()};
  setsockopt(socket_.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

}  // namespace weft
