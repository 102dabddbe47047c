// Naming, finding and trusting roots' sockets.
#include "ps/root_socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <weft/naming.hpp>
#include <weft/process.hpp>

#include "ps/process_facts.hpp"
#include "system/abstract_address.hpp"

namespace weft::mpirun {
namespace {

constexpr std::string_view root_socket_prefix = "weft-root-";

/// In a user namespace, all users who have no number there appear under the same one.
bool stands_for_many(uid_t user) {
  uid_t overflow = 65534;
  std::ifstream("/proc/sys/kernel/overflowuid") >> overflow;
  if (user != overflow) {
    return false;
  }
  uid_t inside = 0;
  uid_t outside = 0;
  uid_t count = 0;
  std::ifstream("/proc/self/uid_map") >> inside >> outside >> count;
  return count != std::numeric_limits<uid_t>::max();
}

}  // namespace

Descriptor listen_as_root() {
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const AbstractAddress address(
      fmt::format("{}{}-{}", root_socket_prefix, getpid(), random_token()));
  const bool listens = listener && bind(listener.get(), address.get(), address.size()) == 0 &&
                       listen(listener.get(), SOMAXCONN) == 0;
  return listens ? std::move(listener) : Descriptor();
}

bool leads_to_our_user(int connection) {
  const std::optional<ucred> peer = far_end_of(connection);
  return peer && peer->uid == geteuid() && !stands_for_many(peer->uid);
}

std::multimap<pid_t, std::string> root_sockets(pid_t viewer) {
  constexpr std::string_view listening_flags = " 00010000 ";
  const std::string start = fmt::format(" @{}", root_socket_prefix);
  std::multimap<pid_t, std::string> sockets;
  std::istringstream table(proc_file(viewer, "net/unix"));
  for (std::string line; std::getline(table, line);) {
    const std::size_t at = line.find(start);
    if (at != std::string::npos && line.find(listening_flags) < at) {
      sockets.emplace(std::atoi(line.c_str() + at + start.size()), line.substr(at + 2));
    }
  }
  return sockets;
}

Descriptor connect_to_root(pid_t root, const std::string& name) {
  Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const AbstractAddress address(name);
  if (!connection || connect(connection.get(), address.get(), address.size()) != 0) {
    return {};
  }
  const std::optional<ucred> peer = far_end_of(connection.get());
  return peer && peer->pid == root && leads_to_our_user(connection.get()) ? std::move(connection)
                                                                          : Descriptor();
}

}  // namespace weft::mpirun
