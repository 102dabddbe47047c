// The socket to the collector.
#include "runtime/collector/collector.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <weft/library_start.hpp>

#include "mca/report.hpp"
#include "runtime/collector/process.hpp"
#include "support/immortal.hpp"
#include "support/prefix.hpp"
#include "system/file_identity.hpp"
#include "system/waiting.hpp"

namespace weft::collector {
namespace {

/// For what a collector answers at once.
constexpr Nanoseconds short_patience = 2 * one_second;
constexpr Nanoseconds patience_for_profile = 60 * one_second;

struct Connection {
  int socket = -1;
  /// A fork inherits the socket, and the program may close it and use its number again.
  pid_t owner = 0;
  ino_t inode = 0;
  bool is_profiled = false;
  bool is_starter = false;
  bool leads_to_root = false;
  /// What this rank has started, until that has answered.
  Process starting{};
};
constinit Connection connection;
constinit Immortal<std::vector<std::byte>> own_address;

/// Its thread ends with the collector.
struct FateLine {
  SocketAddress address{};
  int socket = -1;
  void (*hear)(std::span<const std::byte>) = nullptr;
};
constinit FateLine fate_line;

/// Empty if that fails.
Descriptor call_collector(const SocketAddress& address, Word greeting, int rank) {
  const AbstractAddress place = place_of(address);
  Descriptor line =
      above_standard_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const std::vector packet = WireWriter().value(greeting).value(address.secret).value(rank).take();
  const bool is_through = connect(line.get(), place.get(), place.size()) == 0 &&
                          leads_to_our_user(line.get()) &&
                          send(line.get(), packet.data(), packet.size(), MSG_NOSIGNAL) >= 0;
  return is_through ? std::move(line) : Descriptor();
}

void* hear_fates(void* /*nothing*/) {
  pthread_setname_np(pthread_self(), "weft fates");
  std::array<std::byte, longest_fates> packet{};
  // A program may close the socket and use its number again, which only a later look would notice.
  const FileIdentity identity(fate_line.socket);
  for (pollfd awaited{fate_line.socket, POLLIN, 0};;) {
    poll(&awaited, 1, -1);
    const ssize_t size =
        identity.still_holds() ? recv(fate_line.socket, packet.data(), packet.size(), 0) : 0;
    if (size > 0) {
      fate_line.hear(std::span(packet).first(size));
    } else if (size == 0 || errno != EAGAIN) {
      return nullptr;
    }
  }
}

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

bool has_hung_up() {
  pollfd awaited{connection.socket, POLLRDHUP, 0};
  return poll(&awaited, 1, 0) != 0;
}

void warn_of_lost_profile() {
  utsname system{};
  uname(&system);
  const char* const host = system.nodename;
  warn(connection.leads_to_root
           ? fmt::format(
                 "there is no profile: the collector on {}, which was to write it, has died", host)
           : fmt::format("the profile may lack the ranks on {}: their collector has died, or is "
                         "cut off from the root",
                         host));
}

/// The root's node stays until the last rank of the last job has left. A collector that ends
/// without an answer has failed, which one rank of its node says, or at most two.
void leave_profiled_job() {
  // The root may write a file to the same stream.
  std::fflush(stdout);
  std::array packet{static_cast<std::byte>(Word::leaving)};
  if (send_packet(packet) ? receive_packet(packet, forever) == 0 : connection.is_starter) {
    warn_of_lost_profile();
  }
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
    return;
  }
  connection.is_starter = true;
  connection.leads_to_root = charge.is_root;
  connection.starting = start_process(path, theirs.get(), charge);
  if (const int error = connection.starting.error; error != 0) {
    give_up_collector(fmt::format("{} cannot be run: {}", path, system_reason(error)));
  }
}

std::vector<std::byte> address() {
  if (const Process process = std::exchange(connection.starting, {}); process.pid != 0) {
    *own_address = receive_packet(connection.is_profiled ? patience_for_profile : short_patience);
    reap(process, !own_address->empty());
    if (own_address->empty()) {
      // While it holds the socket, the pid is still its own.
      if (!process.is_child && !has_hung_up()) {
        kill(process.pid, SIGKILL);
      }
      give_up_collector("the one that was started has not answered");
    }
  }
  return *own_address;
}

void send_to_root(std::uint64_t run, const std::string& root) {
  fate_line.address = Address::decode(*own_address).socket;
  send_packet(WireWriter().value(Word::root).value(run).text(root).take());
}

void join(const SocketAddress& socket_address, int rank, bool is_profiled) {
  fate_line.address = socket_address;
  adopt(call_collector(socket_address, Word::hello, rank), is_profiled);
  if (connection.socket < 0) {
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

bool listen(int rank, void (*hear)(std::span<const std::byte>)) {
  if (fate_line.socket >= 0 || !is_joined()) {
    return fate_line.socket >= 0;
  }
  Descriptor line = call_collector(fate_line.address, Word::listen, rank);
  fate_line.socket = line.get();
  fate_line.hear = hear;
  const RoomyThreads roomy;
  const LibrarySignals signals;
  pthread_t thread{};
  if (!line || pthread_create(&thread, nullptr, hear_fates, nullptr) != 0) {
    fate_line.socket = -1;
    return false;
  }
  pthread_detach(thread);
  return line.release() >= 0;
}

bool plead(std::span<const std::byte> plea) {
  return send_packet(WireWriter().value(Word::plea).block(plea).take());
}

void announce(Word ending) noexcept {
  if (ending == Word::leaving) {
    if (connection.is_profiled && is_joined()) {
      leave_profiled_job();
    }
    return;
  }
  std::array packet{static_cast<std::byte>(ending)};
  if (send_packet(packet) && connection.is_profiled && ending != Word::halted) {
    receive_packet(packet, patience_for_profile);
  }
}

}  // namespace weft::collector
