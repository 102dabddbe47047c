// The two ways to another process's nameless file. Opening it in /proc needs nothing of its owner,
// but is refused between containers, and when the owner is not dumpable. A loan of the descriptor
// over a socket works there too, but the owner has to answer. mpirun shares this with the library.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>

#include "system/secret_socket.hpp"

namespace weft {

/// The descriptor is empty, and errno set, unless that is our user's memfd with that label. So the
/// pid may be one from another namespace, or of a process that has ended.
Descriptor open_through_proc(pid_t pid, int descriptor, std::string_view label);

/// Waits for the owner's answer for as long as its socket is there. `remind` is called before each
/// attempt, with their count so far. The descriptor is empty, and errno set, if the owner is gone
/// or another user, or if either side may not pass descriptors.
Descriptor borrow(const SocketAddress& lender, const std::function<void(int)>& remind = {});

/// Answers a request for `file`, if one has come. Returns false if the system forbids lending.
bool lend(SecretSocket& socket, int file);

}  // namespace weft
