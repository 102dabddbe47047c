// Identifying other processes of this machine, and holding on to them.
#pragma once

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <weft/descriptor.hpp>

namespace weft {

/// The process and user that made the other end of a local socket.
inline std::optional<ucred> far_end_of(int socket) {
  ucred far_end{};
  socklen_t size = sizeof far_end;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &far_end, &size) != 0) {
    return std::nullopt;
  }
  return far_end;
}

/// A pidfd. It names that process even after the pid is reused, and is readable once the process
/// has ended. It is empty if the process has gone, or before Linux 5.3.
inline Descriptor open_process(pid_t pid) {
  return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

/// Takes what `open_process` gave, which may be empty.
inline void kill_process(const Descriptor& process) {
  if (process) {
    syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
  }
}

}  // namespace weft
