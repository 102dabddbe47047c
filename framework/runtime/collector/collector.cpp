// Starting a collector, and the socket to it.
#include "runtime/collector/collector.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "mca/report.hpp"
#include "support/immortal.hpp"
#include "support/prefix.hpp"
#include "system/waiting.hpp"

namespace weft::collector {
namespace {

/// For what a collector answers at once.
constexpr Nanoseconds short_patience = 2 * one_second;
/// For a picture with stacks.
constexpr Nanoseconds patience_for_picture = 8 * one_second;
constexpr Nanoseconds patience_for_profile = 60 * one_second;

struct Connection {
  int socket = -1;
  /// A fork inherits the socket, and the program may close it and use its number again.
  pid_t owner = 0;
  ino_t inode = 0;
  bool is_profiled = false;
  /// The process that this rank started, until that has forked the collector and been reaped.
  pid_t child = 0;
};
constinit Connection connection;
constinit Immortal<std::vector<std::byte>> own_address;

void adopt(Descriptor socket, bool is_profiled) {
  struct stat facts {};
  fstat(socket.get(), &facts);
  connection = {socket.release(), getpid(), facts.st_ino, is_profiled};
}

void give_up_collector(std::string_view reason) {
  if (connection.socket >= 0) {
    close(std::exchange(connection.socket, -1));
  }
  const std::string text = fmt::format("this node has no collector, since {}", reason);
  connection.is_profiled ? warn(text) : explain(text);
}

bool send_packet(std::span<const std::byte> packet) {
  return is_joined() &&
         send(connection.socket, packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

/// Returns the packet's size, or 0 if none has come.
std::size_t receive_packet(std::span<std::byte> room, Nanoseconds patience) {
  const Nanoseconds start = monotonic_time();
  pollfd awaited{connection.socket, POLLIN, 0};
  for (Nanoseconds left = patience; left > 0; left = patience - (monotonic_time() - start)) {
    if (poll(&awaited, 1, static_cast<int>(std::min(left, one_second) / millisecond) + 1) > 0) {
      return std::max<ssize_t>(recv(connection.socket, room.data(), room.size(), MSG_DONTWAIT), 0);
    }
  }
  return 0;
}

std::vector<std::byte> receive_packet(Nanoseconds patience) {
  std::vector<std::byte> packet(longest_packet);
  packet.resize(receive_packet(packet, patience));
  packet.shrink_to_fit();
  return packet;
}

/// Tools that are loaded into the program have no business in the collector.
std::vector<char*> environment_for_collector() {
  std::vector<char*> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("LD_PRELOAD=") && !variable.starts_with("LD_AUDIT=")) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

/// A launcher waits for whoever holds a rank's pipes, so only the root gets one. Returns an errno.
int spawn_collector(std::string path, int socket, bool is_root, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, starter_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, starter_descriptor + 1);
  for (int stream = STDIN_FILENO; stream <= (is_root ? STDOUT_FILENO : STDERR_FILENO); ++stream) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  // In a session of its own, it outlives what is sent to the rank's group.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string option = role_option;
  const std::array<char*, 3> arguments{path.data(), option.data(), nullptr};
  const int error = posix_spawn(&child, path.c_str(), &files, &attributes, arguments.data(),
                                environment_for_collector().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

/// The program may wait for all of its children, so the collector is not to be one. The child exits
/// as soon as it has forked.
void reap_child(bool has_forked) {
  const pid_t child = std::exchange(connection.child, 0);
  if (waitpid(child, nullptr, WNOHANG) == 0) {
    // One that hangs in its file system may not even die.
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, has_forked ? 0 : WNOHANG));
  }
}

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() == 1 || is_subreaper != 0;
}

}  // namespace

void start(const Charge& charge) {
  if (!charge.is_profiled && adopts_orphans()) {
    give_up_collector("it would become a child of this rank, which adopts orphans");
    return;
  }
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  const Descriptor theirs = above_standard_streams(ends[1]);
  adopt(above_standard_streams(ends[0]), charge.is_profiled);
  const std::string path = installation_prefix() + "/bin/mpirun";
  if (!theirs || !send_packet(charge.encode())) {
    give_up_collector("a socket cannot be made: " + system_reason());
  } else if (const int error =
                 spawn_collector(path, theirs.get(), charge.is_root, connection.child);
             error != 0) {
    connection.child = 0;
    give_up_collector(fmt::format("{} cannot be run: {}", path, system_reason(error)));
  }
}

std::vector<std::byte> address() {
  if (connection.child != 0) {
    *own_address = receive_packet(connection.is_profiled ? patience_for_profile : short_patience);
    reap_child(!own_address->empty());
    if (own_address->empty()) {
      give_up_collector("the one that was started has not answered");
    }
  }
  return *own_address;
}

void send_to_root(std::uint64_t run, const std::string& root) {
  send_packet(WireWriter().value(Word::root).value(run).text(root).take());
}

void join(const SocketAddress& socket_address, int rank, bool is_profiled) {
  const AbstractAddress place = place_of(socket_address);
  adopt(above_standard_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
        is_profiled);
  if (connect(connection.socket, place.get(), place.size()) != 0 ||
      !leads_to_our_user(connection.socket) ||
      !send_packet(
          WireWriter().value(Word::hello).value(socket_address.secret).value(rank).take())) {
    give_up_collector("this rank cannot reach it: " + system_reason());
  }
}

bool is_joined() {
  struct stat facts {};
  return connection.owner == getpid() && fstat(connection.socket, &facts) == 0 &&
         facts.st_ino == connection.inode;
}

std::optional<std::string> root_address() {
  if (!send_packet(WireWriter().value(Word::ask_for_root).take())) {
    return std::nullopt;
  }
  const std::vector<std::byte> answer = receive_packet(short_patience);
  if (answer.empty()) {
    return std::nullopt;
  }
  return std::string(reinterpret_cast<const char*>(answer.data()), answer.size());
}

void announce(Word ending) noexcept {
  if (ending == Word::leaving && !connection.is_profiled) {
    return;
  }
  std::array packet{static_cast<std::byte>(ending)};
  if (!send_packet(packet)) {
    return;
  }
  if (connection.is_profiled) {
    // The root's node stays until the last rank of the last job has left.
    receive_packet(packet, ending == Word::leaving ? forever : patience_for_profile);
  } else if (ending == Word::terminated) {
    receive_packet(packet, patience_for_picture);
  }
}

}  // namespace weft::collector
