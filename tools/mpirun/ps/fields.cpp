// Sending and receiving with a deadline.
#include "ps/fields.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

namespace weft::mpirun {
namespace {

/// What is ready counts even after the deadline.
bool becomes_ready(int socket, short event, Deadline deadline) {
  pollfd awaited{socket, event, 0};
  int ready = 0;
  do {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    ready = poll(&awaited, 1, static_cast<int>(std::max<long>(left.count(), 0)));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

}  // namespace

bool send_all(int socket, std::string_view bytes, Deadline deadline) {
  while (!bytes.empty() && becomes_ready(socket, POLLOUT, deadline)) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) {
      return false;
    }
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return bytes.empty();
}

bool receive_all(int socket, std::string& bytes, Deadline deadline, std::size_t most) {
  std::array<char, 8192> piece{};
  while (bytes.size() <= most && becomes_ready(socket, POLLIN, deadline)) {
    const ssize_t count = recv(socket, piece.data(), piece.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
      return count == 0;
    }
    bytes.append(piece.data(), std::max<ssize_t>(count, 0));
  }
  return false;
}

}  // namespace weft::mpirun
