// The standard streams of ranks: pipes, pseudo-terminals, and the way in for standard input.
#include "machine/streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <thread>

#include "command/command.hpp"

namespace weft::mpirun {
namespace {

constexpr std::size_t input_piece = 4096;

void await(int descriptor, short event) {
  pollfd awaited{descriptor, event, 0};
  poll(&awaited, 1, -1);
}

void copy_input(Descriptor to) {
  std::array<char, input_piece> bytes{};
  while (true) {
    await(STDIN_FILENO, POLLIN);
    const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
    // With SIGTTIN blocked, a read from the background fails instead of stopping us.
    const bool in_background = count < 0 && errno == EIO && tcgetpgrp(STDIN_FILENO) > 0;
    if (in_background || (count < 0 && (errno == EAGAIN || errno == EINTR))) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    } else if (count <= 0 || !write_all(to.get(), {bytes.data(), static_cast<size_t>(count)})) {
      return;
    }
  }
}

}  // namespace

void guard_standard_streams() {
  // The next file to be opened would take the place of a closed stream.
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY);
    }
  }
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int) {}) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    give_up(failed, "cannot make a pipe: {}", system_reason());
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Pipe make_pipe_towards(int destination) {
  termios settings{};
  winsize size{};
  if (tcgetattr(destination, &settings) == 0 && ioctl(destination, TIOCGWINSZ, &size) == 0) {
    // The real terminal will translate line ends.
    cfmakeraw(&settings);
    std::array<int, 2> ends{};
    if (openpty(&ends[0], &ends[1], nullptr, &settings, &size) == 0) {
      for (const int end : ends) {
        fcntl(end, F_SETFD, FD_CLOEXEC);
      }
      return {Descriptor(ends[0]), Descriptor(ends[1])};
    }
  }
  return make_pipe();
}

Descriptor share_standard_input() {
  if (isatty(STDIN_FILENO) == 0) {
    return Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  }
  Pipe pipe = make_pipe();
  std::thread(copy_input, std::move(pipe.writer)).detach();
  return std::move(pipe.reader);
}

Descriptor standard_input_in_pieces() {
  if (isatty(STDIN_FILENO) != 0) {
    return Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    give_up(failed, "cannot make a socket for standard input: {}", system_reason());
  }
  std::thread(copy_input, Descriptor(ends[1])).detach();
  return Descriptor(ends[0]);
}

std::optional<int> own_stream_to(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) {
    return std::nullopt;
  }
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    // A stream that was closed has become /dev/null, for reading.
    if (struct stat own{}; fstat(stream, &own) == 0 && own.st_dev == file.st_dev &&
                           own.st_ino == file.st_ino &&
                           (fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY) {
      return stream;
    }
  }
  return std::nullopt;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = write(descriptor, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      await(descriptor, POLLOUT);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace weft::mpirun
