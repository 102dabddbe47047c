// The socket on which a root hears weft_ps. Its name is abstract, so nothing outlives the root, and
// ends in a random number, so nobody can take it first. Anybody can list such a name, or make one
// like it: what counts is whom the kernel names as the other end of a connection.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <weft/descriptor.hpp>

namespace weft::mpirun {

/// Empty if the system refuses.
Descriptor listen_as_root();

/// Whether the other end of a connection is certainly this user's.
bool leads_to_our_user(int connection);

/// The names of sockets that seem to be roots', by their pids, in the network namespace of
/// `viewer`.
std::multimap<pid_t, std::string> root_sockets(pid_t viewer);

/// Does not wait. Empty unless the socket is indeed that process's, and this user's.
Descriptor connect_to_root(pid_t root, const std::string& name);

}  // namespace weft::mpirun
