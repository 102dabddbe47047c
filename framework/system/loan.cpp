// Opening a file in /proc, and the two sides of a loan. Each side checks who the other is, and both
// send and receive, so a loan that works in one direction works in the other.
#include "system/loan.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <string>

#include "system/waiting.hpp"

namespace weft {
namespace {

/// A lender that has not answered by then is reminded.
constexpr Nanoseconds patience = one_second;
/// Nothing tells a borrower that the lender has died with the question unread, so it looks.
constexpr int milliseconds_between_looks = 10;

bool leads_to_memfd(const std::string& link, std::string_view label) {
  std::array<char, 128> target{};
  if (readlink(link.c_str(), target.data(), target.size() - 1) < 0) {
    return false;
  }
  const bool same = target.data() == fmt::format("/memfd:{} (deleted)", label);
  errno = ENOENT;
  return same;
}

bool has_gone(const SocketAddress& lender) {
  const int earlier = errno;
  const bool refused = !SecretSocket::connect(lender) && errno == ECONNREFUSED;
  errno = earlier;
  return refused;
}

bool ready_in_time(const SecretSocket& socket, short event, const SocketAddress& lender) {
  const Nanoseconds end = monotonic_time() + patience;
  pollfd awaited{socket.descriptor(), event, 0};
  do {
    if (::poll(&awaited, 1, milliseconds_between_looks) > 0) {
      return true;
    }
  } while (monotonic_time() < end && !has_gone(lender));
  return false;
}

bool is_forbidden(int error) {
  return error == EPERM || error == EACCES || error == ENOSYS;
}

}  // namespace

Descriptor open_through_proc(pid_t pid, int descriptor, std::string_view label) {
  // Checked before opening, which may have effects if this is some other file, and again after.
  const std::string link = fmt::format("/proc/{}/fd/{}", pid, descriptor);
  if (!leads_to_memfd(link, label)) {
    return {};
  }
  Descriptor file(open(link.c_str(), O_RDWR | O_CLOEXEC));
  struct stat status {};
  if (!file || !leads_to_memfd(fmt::format("/proc/self/fd/{}", file.get()), label) ||
      fstat(file.get(), &status) != 0) {
    return {};
  }
  errno = EACCES;
  return status.st_uid == geteuid() ? std::move(file) : Descriptor();
}

Descriptor borrow(const SocketAddress& lender, const std::function<void(int)>& remind) {
  SecretSocket socket = SecretSocket::connect(lender);
  for (int attempts = 0; socket; ++attempts) {
    if (remind) {
      remind(attempts);
    }
    // Many may be asking at once, and the lender's queue is short.
    bool asked = socket.knock();
    while (!asked && errno == EAGAIN && ready_in_time(socket, POLLOUT, lender)) {
      asked = socket.knock();
    }
    if (!asked && errno != EAGAIN && errno != EINTR) {
      break;
    }
    if (asked && ready_in_time(socket, POLLIN, lender)) {
      std::optional<SecretSocket::Datagram> answer = socket.receive();
      if (answer) {
        errno = answer->enclosure_lost ? EMFILE : EACCES;
      }
      return answer && answer->from_our_user ? std::move(answer->enclosure) : Descriptor();
    }
  }
  return {};
}

bool lend(SecretSocket& socket, int file) {
  const std::optional<SecretSocket::Datagram> request = socket.receive();
  // A borrower whose answer could not be sent just now asks again.
  return (request && socket.answer(*request, request->from_our_user ? file : -1)) ||
         !is_forbidden(errno);
}

}  // namespace weft
