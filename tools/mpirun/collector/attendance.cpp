// The collector's side of its ranks' sockets.
#include "collector/attendance.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <weft/process.hpp>

#include "command/command.hpp"

namespace weft::mpirun {
namespace {

/// Beyond two for each rank.
constexpr std::size_t spare_callers = 64;

bool shows(const Descriptor& descriptor, short event) {
  pollfd awaited{descriptor.get(), event, 0};
  return poll(&awaited, 1, 0) > 0;
}

}  // namespace

void Attendee::answer(std::span<const std::byte> packet) const {
  send(socket.get(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void Attendee::let_go() {
  for (; unanswered > 0; --unanswered) {
    answer(std::array{std::byte{}});
  }
}

void Attendee::tell() {
  for (; fate_line && !untold.empty(); untold.pop_front()) {
    const std::vector<std::byte> packet = encode_fates({&untold.front(), 1});
    if (send(fate_line.get(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
      fate_line = errno == EAGAIN ? std::move(fate_line) : Descriptor();
      return;
    }
  }
}

void Attendee::kill() const {
  kill_process(process);
}

bool Attendee::was_ended_by(int signal) const {
  // The last field is the status, as `wait` gives it.
  std::ifstream file(fmt::format("/proc/{}/stat", pid));
  std::string last;
  for (std::string field; file >> field;) {
    last = field;
  }
  return last == std::to_string(signal);
}

Descriptor Attendee::standard_error() const {
  Descriptor copy(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), STDERR_FILENO, 0)));
  if (copy) {
    return copy;
  }
  // This needs no right to trace the rank, but cannot open a socket.
  const std::string path = fmt::format("/proc/{}/fd/{}", pid, STDERR_FILENO);
  return Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
}

Attendance::Attendance(const std::vector<int>& ranks, Descriptor starter, Listener listener)
    : listener_(std::move(listener)),
      socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const bool has_address = getentropy(&address_, sizeof address_) == 0;
  const AbstractAddress place = collector::place_of(address_);
  if (!has_address || bind(socket_.get(), place.get(), place.size()) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    give_up(failed, "a collector cannot make its socket: {}", system_reason());
  }
  for (const int rank : ranks) {
    all_.push_back({.rank = rank});
  }
  admit(all_.at(0), std::move(starter));
}

void Attendance::admit(Attendee& attendee, Descriptor socket) {
  const pid_t pid = far_end_of(socket.get()).value_or(ucred{}).pid;
  Descriptor process = open_process(pid);
  // If the rank has gone already, its pid may be another's by now.
  if (!shows(socket, POLLRDHUP)) {
    attendee.pid = pid;
    attendee.process = std::move(process);
  }
  attendee.socket = std::move(socket);
  attendee.presence = Attendee::Presence::present;
}

void Attendance::add_awaited(std::vector<pollfd>& awaited) const {
  awaited.push_back({socket_.get(), POLLIN, 0});
  for (const Descriptor& caller : callers_) {
    awaited.push_back({caller.get(), POLLIN, 0});
  }
  for (const Attendee& attendee : all_) {
    awaited.push_back({attendee.socket.get(), POLLIN, 0});
    awaited.push_back({attendee.process.get(), POLLIN, 0});
    awaited.push_back({attendee.untold.empty() ? -1 : attendee.fate_line.get(), POLLOUT, 0});
  }
}

void Attendance::advance() {
  for (std::size_t count = 0; count < 2 * all_.size(); ++count) {
    Descriptor caller(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!caller) {
      // With no descriptor to spare, callers would keep the loop awake.
      socket_ = errno == EMFILE || errno == ENFILE ? Descriptor() : std::move(socket_);
      break;
    }
    if (collector::leads_to_our_user(caller.get())) {
      callers_.push_back(std::move(caller));
    }
  }
  for (Descriptor& caller : std::exchange(callers_, {})) {
    if (!hear_hello(caller)) {
      callers_.push_back(std::move(caller));
    }
  }
  while (callers_.size() > 2 * all_.size() + spare_callers) {
    callers_.pop_front();
  }

  std::vector<pollfd> ready;
  for (const Attendee& attendee : all_) {
    ready.push_back({attendee.socket.get(), POLLIN, 0});
    ready.push_back({attendee.process.get(), POLLIN, 0});
  }
  poll(ready.data(), ready.size(), 0);
  for (std::size_t index = 0; index < all_.size(); ++index) {
    Attendee& attendee = all_[index];
    const bool has_exited = ready[2 * index + 1].revents != 0;
    if (has_exited || ready[2 * index].revents != 0) {
      hear(attendee);
      if (has_exited || (!attendee.socket && !attendee.process)) {
        attendee.socket = {};
        attendee.process = {};
        attendee.fate_line = {};
        attendee.presence = Attendee::Presence::gone;
        listener_.on_end(attendee);
      }
    }
  }
}

bool Attendance::hear_hello(Descriptor& caller) {
  std::array<std::byte, sizeof(collector::Word) + sizeof address_.secret + sizeof(int)> packet{};
  if (recv(caller.get(), packet.data(), packet.size(), MSG_DONTWAIT) < 0 && errno == EAGAIN) {
    return false;
  }
  WireReader reader(packet);
  const auto greeting = reader.value<collector::Word>();
  const bool knows_secret = reader.value<SocketAddress::Secret>() == address_.secret;
  const auto attendee = std::ranges::find(all_, reader.value<int>(), &Attendee::rank);
  if (!knows_secret || attendee == all_.end()) {
    return true;
  }
  if (greeting == collector::Word::hello && attendee->presence == Attendee::Presence::awaited) {
    admit(*attendee, std::move(caller));
  } else if (greeting == collector::Word::listen &&
             attendee->presence != Attendee::Presence::gone) {
    attendee->fate_line = std::move(caller);
  }
  return true;
}

void Attendance::hear(Attendee& attendee) {
  std::vector<std::byte> packet(collector::longest_packet);
  while (attendee.socket) {
    const ssize_t size = recv(attendee.socket.get(), packet.data(), packet.size(), MSG_DONTWAIT);
    if (size > 0) {
      WireReader reader({packet.data(), static_cast<std::size_t>(size)});
      listener_.on_word(attendee, reader.value<collector::Word>(), reader);
    } else if (size < 0 && errno == EAGAIN) {
      return;
    } else if (size == 0 || errno != ECONNRESET) {
      attendee.socket = {};
    }
  }
}

}  // namespace weft::mpirun
